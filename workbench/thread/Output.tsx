import type { ReactNode } from "react";
import { FileLink } from "../code/FileLink.tsx";

const LINKED_HITS = 200;
/** `path:line:text`, `path:line:column: text`, `path:count`, or a path alone. */
const HIT = /^([^:]+?):(\d+):(?:\d+:(?= (?:error|warning): ))?|^([^\s:]+\.\w+)(?=(?::\d+)?$)/;

export const Output = ({ children, tail }: { children: ReactNode; tail?: boolean }) => (
  // biome-ignore lint/a11y/noNoninteractiveTabindex: it scrolls
  <div className={`thread-output ${tail ? "tail" : ""}`} tabIndex={0}>
    <pre>{children}</pre>
  </div>
);

export function Hits({ output }: { output: string }) {
  const lines = output.split("\n");
  return (
    <Output>
      {lines.slice(0, LINKED_HITS).map((text, index) => {
        const [link = "", hit, line, alone] = HIT.exec(text) ?? [];
        const path = hit ?? alone;
        return (
          // biome-ignore lint/suspicious/noArrayIndexKey: the lines never change
          <div key={index}>
            {path && (
              <FileLink path={path} line={line ? Number(line) : undefined}>
                {link}
              </FileLink>
            )}
            {text.slice(link.length)}
          </div>
        );
      })}
      {lines.slice(LINKED_HITS).join("\n")}
    </Output>
  );
}
