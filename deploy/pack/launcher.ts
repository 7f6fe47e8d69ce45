import { LEAST_NODE } from "../home/least-node.ts";

/**
 * The pack's `anima-probe`. The packed runtime may be absent, or need libraries that the remote lacks, so each Node is
 * tried before it is used. Nothing but the probe may read standard input, which can carry a token.
 */
export const LAUNCHER = `#!/bin/sh
self=$0
if [ -L "$self" ]; then self=$(readlink -f "$self"); fi
case $self in */*) here=\${self%/*} ;; *) here=. ;; esac
check='if(parseInt(process.versions.node)<${LEAST_NODE}){console.log("too old: "+process.version);process.exit(1)}'
tried=

attempt() {
  node=$1
  shift
  [ -f "$node" ] || return
  if said=$("$node" -e "$check" 2>&1 </dev/null); then exec "$node" "$here/anima-probe.js" "$@"; fi
  tried="$tried
  $node: \${said:-does not run}"
}

attempt "$here/runtime/node" "$@"
# Commands inherit this setting, so it is made only on a host that needs it.
case $tried in *libatomic*)
  if libraries=$(cd "$here/runtime/lib" 2>/dev/null && pwd); then
    export LD_LIBRARY_PATH="\${LD_LIBRARY_PATH:+$LD_LIBRARY_PATH:}$libraries"
    attempt "$here/runtime/node" "$@"
  fi
esac

set -f
IFS=:
for folder in $PATH; do
  # A relative entry would run whatever the working directory holds.
  case $folder in /*) attempt "$folder/node" "$@" ;; esac
done

IFS='
'
limit=$(command -v timeout)
# A login shell may print a greeting around the answer.
for line in $(\${limit:+"$limit"} \${limit:+5} "\${SHELL:-/bin/sh}" -lc 'echo; command -v node' 2>/dev/null </dev/null); do
  case $line in /*/node) attempt "$line" "$@" ;; esac
done
set +f

data=\${XDG_DATA_HOME:-$HOME/.local/share}
for found in \\
  "\${NVM_DIR:-$HOME/.nvm}"/versions/node/*/bin/node \\
  "\${XDG_CONFIG_HOME:-$HOME/.config}"/nvm/versions/node/*/bin/node \\
  "$data"/fnm/node-versions/*/installation/bin/node \\
  "$HOME"/.fnm/node-versions/*/installation/bin/node \\
  "$data"/mise/installs/node/*/bin/node \\
  "$HOME"/.asdf/installs/nodejs/*/bin/node \\
  "$HOME"/.volta/tools/image/node/*/bin/node \\
  "$HOME"/.nodenv/versions/*/bin/node \\
  "$HOME"/n/bin/node \\
  "$HOME"/.local/bin/node; do
  attempt "$found" "$@"
done

printf '%s\\n' "The probe needs Node ${LEAST_NODE} or later, and none that runs is in its pack, on PATH, in the login shell or under a version manager such as nvm. Install Node on this host.$tried" >&2
exit 127
`;
