import { SquareTerminal } from "lucide-react";
import { memo, useLayoutEffect, useRef } from "react";
import { CommandLog } from "../../client/api/command-log.ts";
import { plainText } from "../../domain/text.ts";
import type { ToolItem } from "../../domain/transcript/items.ts";
import { callSubject } from "../../domain/transcript/plain-text.ts";
import { t } from "../app/i18n.ts";
import { useLists } from "../app/lists.tsx";
import type { Reveal } from "../conversation/context.ts";
import { ShellTabs } from "../shells/ShellTabs.tsx";
import { CopyButton } from "../ui/CopyButton.tsx";
import { Empty, Failed, Loading, Spinner } from "../ui/controls.tsx";
import { Batched, Folding } from "./Folding.tsx";
import { useFold } from "./use-fold.ts";

/** While a command runs its log is laid out many times a second, so only this many characters of its end show. */
const LIVE_TAIL = 16_000;

function stateOf({ state, result, resolution }: ToolItem): [tone: string, label: string] {
  if (state === "approval") return ["warn", t("needs approval", "待批准")];
  if (!result) return ["", t("running", "运行中")];
  if (result.interrupted) return ["warn", t("interrupted", "已中断")];
  const { ok, exitCode } = result;
  if (exitCode !== undefined) return [ok ? "good" : "bad", t(`exit ${exitCode}`, `退出码 ${exitCode}`)];
  if (resolution?.decision === "deny") return ["", t("denied", "已拒绝")];
  return ok ? ["", t("sent to background", "已转入后台")] : ["bad", t("failed", "失败")];
}

function Log({ line, item: { result, live } }: { line: string; item: ToolItem }) {
  const ref = useRef<HTMLPreElement>(null);
  const following = useRef(true);
  const output = plainText(result?.output ?? (live.length > LIVE_TAIL ? `…${live.slice(-LIVE_TAIL)}` : live));
  useLayoutEffect(() => {
    if (following.current && output) ref.current?.scrollTo({ top: ref.current.scrollHeight });
  }, [output]);
  return (
    <pre
      ref={ref}
      className="context-log"
      // biome-ignore lint/a11y/noNoninteractiveTabindex: the keyboard must be able to scroll it
      tabIndex={0}
      onScroll={({ currentTarget: log }) => {
        following.current = log.scrollHeight - log.scrollTop - log.clientHeight < 8;
      }}
    >
      <span className="faint">{`$ ${line}\n`}</span>
      {output}
    </pre>
  );
}

const Command = memo(function Command({ item, latest, asked }: { item: ToolItem; latest: boolean; asked?: object }) {
  const line = plainText(callSubject(item.args));
  const [tone, label] = stateOf(item);
  return (
    <Folding
      suggested={latest || item.state === "running"}
      asked={asked}
      summary={
        <>
          <span className="mono clip grow">{line}</span>
          {item.state === "running" && <Spinner />}
          <span className={`context-tag ${tone}`}>{label}</span>
        </>
      }
      actions={<CopyButton text={plainText(item.result?.output ?? item.live.slice(-LIVE_TAIL))} />}
    >
      <Log line={line} item={item} />
    </Folding>
  );
});

function AgentCommands({ asked }: { asked?: Reveal }) {
  const { fold: log, error } = useFold(CommandLog);
  if (!log) return error ? <Failed error={error} retry={() => location.reload()} /> : <Loading />;
  if (log.commands.length === 0) {
    return (
      <Empty icon={SquareTerminal} title={t("No commands yet", "还没有命令")}>
        {t(
          "Each command that the agent runs appears here with its output.",
          "Agent 运行的每条命令及其输出都会显示在这里。",
        )}
      </Empty>
    );
  }
  const commands = log.commands.toReversed();
  const wanted = asked?.pane === "terminals" ? commands.findIndex(({ callId }) => callId === asked.callId) : -1;
  return (
    <div className="context-scroll context-list">
      <Batched all={commands} wanted={wanted}>
        {(item) => (
          <Command
            key={item.pos}
            item={item}
            latest={item === commands[0]}
            asked={item === commands[wanted] ? asked : undefined}
          />
        )}
      </Batched>
    </div>
  );
}

export function TerminalsPane({ asked }: { asked?: Reveal }) {
  const commands = <AgentCommands asked={asked} />;
  return useLists().readOnly ? commands : <ShellTabs asked={asked}>{commands}</ShellTabs>;
}
