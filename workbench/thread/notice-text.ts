/** Anima's own notices and commonest reasons to ask. What a provider or a tool said stays in the language that it came in. */
const SENTENCES: [RegExp, string][] = [
  [/^Stopped\.$/, "已停止。"],
  [/^The turn failed\.$/, "本轮失败。"],
  [/^Earlier messages were summarised for the model\..*/, "较早的消息已为模型总结，原文仍全部保留在这里。"],
  [/^Forked from conversation (\S+) at event (\d+)\.$/, "从对话 $1 的第 $2 个事件分叉而来。"],
  [
    /^Undid the edits to (.*) and (\d+) more\. What commands .*/s,
    "已撤销对 $1 及另外 $2 个文件的修改。命令的效果不会被撤销。",
  ],
  [/^Undid the edits to (.*)\. What commands .*/s, "已撤销对 $1 的修改。命令的效果不会被撤销。"],
  [/^Redid the edits to (.*) and (\d+) more\.$/s, "已恢复对 $1 及另外 $2 个文件的修改。"],
  [/^Redid the edits to (.*)\.$/s, "已恢复对 $1 的修改。"],
  [/^Committed (\d+) files? on (.+?): /, "已在 $2 上提交 $1 个文件："],
  [/^Pushed (\S+) to (.*)\.$/, "已将 $1 推送到 $2。"],
  [/^The push of (\S+) to (.*) failed\.$/, "将 $1 推送到 $2 失败。"],
  [/^The commit failed\.$/, "提交失败。"],
  [/^The push failed\.$/, "推送失败。"],
  [/^Removed the worktree of (\S+)\.$/, "已删除 $1 的工作树。"],
  [
    /^The (\S+) language server can check each edit for errors\. .*?"(.*)", and allow it\.$/m,
    "$1 语言服务器可以检查每次修改中的错误。如需开启，请对 Agent 说“$2”，然后批准。",
  ],
  [
    /^Run the language server (.*) until it is idle\. It can run the repository's code\.$/s,
    "运行语言服务器 $1，直到它空闲为止。它可以运行仓库中的代码。",
  ],
  [/^Applied the rule /, "已应用规则 "],
  [/^An interrupted call has reported back:/, "一个被中断的调用返回了结果："],
  [/ Trying again in (\d+) s\.$/, " $1 秒后重试。"],
  [/ Trying again\.$/, " 正在重试。"],
  [/^The command needs approval\.$/, "此命令需要批准。"],
  [/^The command runs (.*), which a rule restricts\.$/s, "此命令会运行 $1，它受规则限制。"],
  [/^The command might run (.*), which a rule restricts\.$/s, "此命令可能运行 $1，它受规则限制。"],
  [/^Fetching from (\S+) needs approval\.$/, "从 $1 获取内容需要批准。"],
  [/^(\S+) needs approval\.$/, "$1 需要批准。"],
  [/^Input to a running process can make it do anything\.$/, "向运行中的进程输入内容，可能让它执行任何操作。"],
];

export function noticeInChinese(text: string): string {
  const sentence = SENTENCES.find(([english]) => english.test(text));
  return sentence ? text.replace(...sentence) : text;
}
