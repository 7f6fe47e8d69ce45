import "./code.css";
import { useDeferredValue } from "react";
import { t } from "../app/i18n.ts";
import { CopyButton } from "../ui/CopyButton.tsx";
import { CodeLine } from "./CodeLine.tsx";
import { useHighlight } from "./highlight.ts";

/** Later lines stay one plain text, so that a huge block costs the page little. */
const COLOURED_LINES = 400;

export function CodeBlock({ code, language = "" }: { code: string; language?: string }) {
  const lines = code.split(/\r?\n/);
  const coloured = lines.slice(0, COLOURED_LINES);
  const tokens = useDeferredValue(useHighlight(coloured.join("\n"), language));
  return (
    <div className="code-block">
      <div className="code-block-head row">
        <span className="grow clip">{language || t("text", "文本")}</span>
        <CopyButton text={code} />
      </div>
      {/* biome-ignore lint/a11y/noNoninteractiveTabindex: it scrolls sideways */}
      <pre tabIndex={0}>
        {coloured.map((text, index) => (
          // biome-ignore lint/suspicious/noArrayIndexKey: a line is its number
          <div key={index}>
            <CodeLine text={text} tokens={tokens[index]} />
            {"\n"}
          </div>
        ))}
        {lines.slice(COLOURED_LINES).join("\n")}
      </pre>
    </div>
  );
}
