import { createReadStream } from "node:fs";
import { pipeline } from "node:stream/promises";
import { AnimaError } from "../../domain/errors.ts";
import type { ProbePack } from "../pack/pack.ts";
import { type LinkMessage, linkMessage } from "./link-protocol.ts";
import { keepTail, markedLines } from "./marked-lines.ts";
import type { SshSession } from "./transport.ts";

/**
 * Each pack has a folder of its own, which appears whole or not at all, so neither a second installer nor a running
 * older probe is disturbed. The shell reads the braces to their end before it runs them, and nothing more is sent
 * until it asks, so what follows on standard input is left for `head` and the probe.
 */
const script = ({ checksum, bytes }: ProbePack, mark: string): string => `{
fail() { printf '%s\\n' "$1" >&2; exit 1; }
platform=$(uname -sm)
[ "$platform" = "Linux x86_64" ] || fail "The probe runs on Linux x86_64, and this host is $platform."
bin=\${ANIMA_HOME:-$HOME/.anima}/bin
pack=$bin/probe-${checksum.slice(0, 16)}
if [ ! -x "$pack/anima-probe" ]; then (
  umask 077
  mkdir -p "$bin" && scratch=$(mktemp -d "$bin/upload-XXXXXX") || fail "Cannot install into $bin."
  trap 'rm -rf "$scratch"' EXIT
  trap 'exit 1' HUP TERM PIPE
  say upload
  head -c ${bytes} > "$scratch/archive" || fail "Cannot write to $bin."
  sum=$(sha256sum < "$scratch/archive") || exit 1
  [ "\${sum%% *}" = ${checksum} ] || fail "The uploaded probe does not match its checksum."
  mkdir "$scratch/pack" && tar -xzomf "$scratch/archive" -C "$scratch/pack" || fail "Cannot unpack the probe in $bin."
  mv -T "$scratch/pack" "$pack" 2>/dev/null || [ -x "$pack/anima-probe" ] ||
    fail "$pack/anima-probe cannot run. Remove that folder, and check that its disk is not mounted noexec."
  ln -s "\${pack##*/}/anima-probe" "$scratch/link" && mv -f "$scratch/link" "$bin/anima-probe"
  for old in "$bin"/probe-* "$bin"/upload-*; do
    [ -n "$(find "$old" -prune -mtime +6 2>/dev/null)" ] || continue
    grep -qsF -- "$old/" /proc/[0-9]*/cmdline || rm -rf "$old"
  done
) || exit 1; fi
touch -c "$pack"
exec "$pack/anima-probe" --ssh-link ${mark}
}
`;

export interface RemoteLink {
  /** Rejects, with what the remote printed, once the link has ended. */
  next(): Promise<LinkMessage>;
  reply(value: unknown): void;
  exited: Promise<unknown>;
}

/** Starts `anima-probe --ssh-link` on the remote, installing the pack first unless it is there. */
export async function startLink(
  session: SshSession,
  pack: ProbePack,
  destination: string,
  onProgress: (text: string) => void,
): Promise<RemoteLink> {
  // Every login shell, fish and tcsh included, understands this one word.
  const { stdin, stdout, stderr, exited } = await session.run("sh");
  stdin.on("error", () => {});
  const said = keepTail(stderr);
  const lines = markedLines(stdout);
  stdin.write(`${lines.shellFunction}\n${script(pack, lines.mark)}`);

  async function* withProgress(chunks: AsyncIterable<Buffer>) {
    let sent = 0;
    let shown = -1;
    for await (const chunk of chunks) {
      sent += chunk.length;
      const percent = Math.floor((sent / pack.bytes) * 10) * 10;
      if (percent > shown) onProgress(`Installing the probe on ${destination}: ${percent}%`);
      shown = percent;
      yield chunk;
    }
  }

  async function next(): Promise<LinkMessage> {
    const line = await lines.next();
    if (line === undefined) {
      throw new AnimaError("OUTPOST_OFFLINE", `Could not start the probe on ${destination}. ${await said()}`.trim());
    }
    if (line !== "upload") return linkMessage.parse(JSON.parse(line));
    // Whatever goes wrong, the remote then finds the upload short and says so.
    pipeline(createReadStream(pack.archive), withProgress, stdin, { end: false }).catch(() => stdin.end());
    return next();
  }

  return { next, reply: (value) => stdin.write(`${JSON.stringify(value)}\n`), exited };
}
