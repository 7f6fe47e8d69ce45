import * as fc from "fast-check";
import { describe, expect, it } from "vitest";
import { terminalProcess, terminalRun } from "../tools/terminal.ts";
import { webFetch } from "../tools/web.ts";
import { judge } from "./policy.ts";
import { permissionRules } from "./rules.ts";

const call = (tool, input, { mode = "ask", granted = [], ...rules } = {}) =>
  judge({
    tool,
    input,
    mode,
    grants: granted.map((pattern) => ({ tool: tool.name, pattern })),
    rules: permissionRules.parse(rules),
  });
const run = (command, setting = {}) => call(terminalRun, { command }, setting);
const verdict = (command, setting = {}) => run(command, setting).verdict;
const offered = (command) => run(command).grants.map(({ pattern }) => pattern);

describe("tools", () => {
  const mcp = { name: "mcp_db_query", effect: "execute" };
  it.each([
    [{ name: "file_read", effect: "read" }, {}, "allow allow allow"],
    [{ name: "todo_write", effect: "session" }, {}, "allow allow allow"],
    [{ name: "file_patch", effect: "edit" }, {}, "deny allow allow"],
    [mcp, {}, "deny ask allow"],
    [webFetch, { url: "https://example.com/a" }, "ask ask allow"],
    [terminalRun, { command: "npm test" }, "deny ask allow"],
    [terminalRun, { cmd: "ls" }, "deny deny deny"],
    [terminalProcess, { action: "log" }, "allow allow allow"],
    [terminalProcess, { action: "kill" }, "deny allow allow"],
    [terminalProcess, { action: "input" }, "deny ask allow"],
  ])("judges case %# in plan, ask and auto", (tool, input, expected) => {
    expect(["plan", "ask", "auto"].map((mode) => call(tool, input, { mode }).verdict).join(" ")).toBe(expected);
  });

  it("holds input to a process to the rules in auto", () => {
    const type = (text) => call(terminalProcess, { action: "input", text }, { mode: "auto", deny: ["git push"] });
    expect(["y\n", "\n", "\x03", "ls\rgit push\r"].map((text) => type(text).verdict).join(" ")).toBe(
      "allow allow allow deny",
    );
  });

  it("grants a fetch by host, an MCP call by tool, and process input never", () => {
    const granted = ["example.com"];
    expect(call(webFetch, { url: "https://EXAMPLE.com/b" }, { granted }).by).toBe("grant:example.com");
    expect(call(webFetch, { url: "https://example.com@example.org" }, { granted }).grants).toEqual([
      { tool: "web_fetch", pattern: "example.org" },
    ]);
    expect(call(mcp, {}, { granted: [mcp.name] }).verdict).toBe("allow");
    expect(call(terminalProcess, { action: "input" }).grants).toEqual([]);
  });

  it("ignores command grants and allow rules in plan mode", () => {
    expect(verdict("npm test", { mode: "plan", granted: ["npm test"], allow: ["npm"] })).toBe("deny");
  });
});

describe("read-only commands", () => {
  it.each([
    "ls",
    "ls -la .",
    "pwd",
    "git status -sb 2>&1",
    "git diff HEAD~1 --stat",
    "git log --oneline -5 | grep 'a b'",
  ])("%s needs no approval", (command) =>
    expect(run(command, { mode: "plan" })).toEqual({ verdict: "allow", by: "read-only" }),
  );

  it.each([
    ...["ls /", "ls ..", "ls ~", "ls vendor", "ls -RL", "ls *", "./ls", "PATH=. ls", "ls &", "ls\r", "ls >&f"],
    ...["cat .env", "head .env", "grep -r KEY", "grep KEY .env", "grep '' .env", "grep a{,.env}", "wc < .env"],
    ...["git diff", "git diff --stat -p", "git status -v", "git log --oneline -p", "git diff --stat --output=f"],
    ...["git branch new", "git -c core.fsmonitor=x status", "'git status'", "ls() { touch x; }; ls", "grep [a.]*"],
  ])("%j is not one", (command) => expect(verdict(command)).toBe("ask"));

  it("holds only in the workspace root", () => {
    expect(call(terminalRun, { command: "git status", workdir: "vendor" }).verdict).toBe("ask");
    expect(verdict("cd vendor && git status", { granted: ["cd"] })).toBe("ask");
  });
});

describe.each(["granted", "allow"])("commands allowed through `%s`", (source) => {
  const setting = { [source]: ["git log", "echo", "find", "npm test"] };

  it("covers further arguments and says what allowed it", () => {
    expect(run("git log -3 src | head", setting).by).toBe(source === "allow" ? "rule:git log" : "grant:git log");
    expect(verdict("echo 'a; $(b)' && find . -name '*.ts' 2>/dev/null", setting)).toBe("allow");
    expect(verdict("git logs", setting)).toBe("ask");
  });

  it.each(["&&", "||", ";", "|", "&", "\n"])("P1: each part joined by %j must be allowed", (operator) => {
    expect(verdict(`git log ${operator} touch x`, setting)).toBe("ask");
  });

  it.each([
    ...["echo $(touch x)", 'echo "`touch x`"', "echo <(touch x)", "echo a > ../f", "echo a >> f", "> f", "echo $KEY"],
    ...["echo 'a", "echo a )", "echo a &&", "echo <<E\n$(touch x)\nE", "NODE_OPTIONS=x npm test"],
  ])("P2: %j asks", (command) => expect(verdict(command, setting)).toBe("ask"));

  it.each([
    ...["find . -delete", "find . -de'le'te", "find . -de\\lete", "find . -exec touch x +", "find . -fprint f"],
    ...["find /", "git log --output=f", "git log --ext-diff", "npm test --script-shell=./x", "npm test --prefix ../b"],
  ])("P6: %j asks", (command) => expect(verdict(command, setting)).toBe("ask"));

  it("never allows a line that has a disallowed part", async () => {
    const good = fc.constantFrom("ls", "git log -1", "echo 'a b'", 'echo "#"', "echo a#", "npm test 2>&1", "echo \\\\");
    const bad = fc.constantFrom("touch x", "rm -rf d", "(touch x)", "{ touch x; }", "find . -delete", "! sh f");
    const joint = fc.constantFrom(
      "&&",
      " && ",
      "||",
      ";",
      "|",
      "|&",
      "&",
      "\n",
      " # c\n",
      " # c \\\n",
      " &&\n",
      "\r\n",
    );
    const parts = fc.array(fc.tuple(good, joint), { maxLength: 3 });
    await fc.assert(
      fc.property(parts, bad, parts, (before, command, after) => {
        const line = [...before.flat(), command, ...after.flatMap(([part, operator]) => [operator, part])].join("");
        expect(verdict(line, setting)).not.toBe("allow");
      }),
      { seed: 2658, numRuns: 1000 },
    );
  });
});

describe("always", () => {
  it.each([
    ["npm test -- a.test.ts", ["npm test"]],
    ["npm run lint | tail -5", ["npm run lint"]],
    ["cd web && git log -3 && git log", ["cd", "git log"]],
  ])("remembers a prefix of %j", (command, patterns) => {
    expect(offered(command)).toEqual(patterns);
    expect(verdict(command, { granted: patterns })).toBe("allow");
  });

  it.each([
    ...["node a.js", "python3", "bash -c ls", "env npm test", "sudo ls", "npx cowsay", "npm run", "rm a", "cat a"],
    ...["git push", "git reset --hard", "find . -delete", "npm test > log", "npm test && ./deploy"],
  ])("P6: remembers only the exact line %j", (command) => {
    expect(offered(command)).toEqual([command]);
    expect(verdict(command, { granted: [command] })).toBe("allow");
    expect(verdict(`${command} more`, { granted: [command] })).toBe("ask");
  });

  it("P6: a rule for an interpreter or a wrapper does not cover inline code", () => {
    const allow = ["node", "env"];
    expect(["node a.js", "node -e 1", "env rm a"].map((line) => verdict(line, { allow }))).toEqual([
      "allow",
      "ask",
      "ask",
    ]);
  });
});

describe("ask and deny rules", () => {
  it.each([
    ...["git push", "CI=1 git push", "env -i A=1 git push", "cd d && git push", "/usr/bin/git push", "git -C d push"],
    ...["sh -c 'git push'", `bash -lc "cd d; sh -c 'git push'"`, "echo $(git push)", "echo `git push`", "g'it' pu\\sh"],
    ...["eval git push", "env -S 'git push'", "timeout 5 sudo -u me git push", "sh <<E\ngit push\nE", "time git push"],
    ...["if true; then git push; fi", "x=$(git push)", "cat <<E\n$(git push)\nE", "git --no-pager -c a=b push -f"],
  ])("P3: hold for %j", (command) => {
    for (const mode of ["ask", "auto"]) {
      const permissive = { mode, allow: ["git", "git push"], granted: [command] };
      expect(run(command, { ...permissive, ask: ["git push"] })).toMatchObject({ verdict: "ask", grants: [] });
      expect(verdict(command, { ...permissive, ask: ["git push"], deny: ["git push"] })).toBe("deny");
    }
  });

  const auto = { mode: "auto", deny: ["git push", "rm -rf"] };

  it.each(["$G push", "git $ACTION", "echo git push | sh", "echo push | xargs git", 'sh -c "$X"', "echo 'a"])(
    "ask when %j hides what it runs",
    (command) => expect(verdict(command, auto)).toBe("ask"),
  );

  it.each(["git stash push", "git commit -m push", "echo git push", "rm -r d", "ls $HOME/* > f", "[ -f a ] && sh a"])(
    "leave %j alone",
    (command) => expect(run(command, auto).by).toBe("mode:auto"),
  );

  it.each(["rm -fr d", "rm d -r -f"])("find flags in any order: %j", (command) => {
    expect(verdict(command, auto)).toBe("deny");
  });

  it.each(["$(", "(", "eval ", "env ", "ls;", "{a,", '"${a:-'])("survive %j repeated", (piece) => {
    expect(verdict(`${piece.repeat(2000)}; git push`, auto)).not.toBe("allow");
  });
});
