import { type KeyboardEvent, type RefObject, useEffect, useLayoutEffect, useState } from "react";
import { flushSync } from "react-dom";
import type { WorkspaceRef } from "../../client/api/composing.ts";
import { insertMention, mentionAt } from "../../client/api/mentions.ts";
import type { CommandCompletion } from "../../client/api/slash-commands.ts";
import { t } from "../app/i18n.ts";
import { useStore } from "../app/store.ts";
import { isComposing } from "../ui/controls.tsx";
import { useChoice } from "../ui/use-choice.ts";
import type { Draft } from "./draft.ts";
import { useFiles } from "./use-files.ts";

interface FieldProps {
  ref: RefObject<HTMLTextAreaElement | null>;
  draft: Draft;
  workspace: Partial<WorkspaceRef>;
  placeholder: string;
  complete(text: string): CommandCompletion[];
  submit(queue?: boolean): void;
  stop?(): void;
  attach(files: File[]): void;
}

type Suggestion = CommandCompletion & { caret?: number };

/** On a touch screen Enter breaks the line, as there is no Shift+Enter, and a focused field raises the keyboard. */
const isTouch = () => matchMedia("(pointer: coarse)").matches;

/** The text area, with its menu of commands or files. */
export function Field({ ref, draft, workspace, placeholder, complete, submit, stop, attach }: FieldProps) {
  const text = useStore(draft.text);
  const [caret, setCaret] = useState(0);
  const [dismissed, setDismissed] = useState(false);
  const mention = dismissed ? undefined : mentionAt(text, Math.min(caret, text.length));
  const files = useFiles(workspace, mention?.query);
  let suggestions: Suggestion[] = dismissed ? [] : complete(text);
  if (mention && files) {
    suggestions = files.paths.map((path) => {
      const slash = path.lastIndexOf("/") + 1;
      const [label, description] = [path.slice(slash), path.slice(0, slash)];
      return { label, description, ...insertMention(text, mention, path), ready: false };
    });
  }

  function fill({ text, caret = text.length }: Suggestion): void {
    flushSync(() => {
      draft.text.set(text);
      setCaret(caret);
      menu.reset();
    });
    ref.current?.setSelectionRange(caret, caret);
  }
  const menu = useChoice(suggestions, (chosen) => {
    fill(chosen);
    if (chosen.ready) submit();
  });

  useEffect(() => {
    const field = ref.current;
    field?.setSelectionRange(field.value.length, field.value.length);
    if (!isTouch()) field?.focus();
  }, [ref]);

  // biome-ignore lint/correctness/useExhaustiveDependencies: the height follows the text
  useLayoutEffect(() => {
    const field = ref.current;
    if (!field || CSS.supports("field-sizing", "content")) return;
    field.style.height = "auto";
    field.style.height = `${field.scrollHeight}px`;
  }, [ref, text]);

  function onKeyDown(event: KeyboardEvent): void {
    const { key, shiftKey } = event;
    // Not Alt+Enter, which answers an approval.
    const queue = event.ctrlKey || event.metaKey;
    if (isComposing(event) || shiftKey) return;
    const picking = !queue && (key === "Enter" || key === "Tab");
    if (key === "Escape") {
      if (suggestions.length > 0 || files) setDismissed(true);
      else if (!event.repeat) stop?.();
    } else if (picking && files?.stale) event.preventDefault();
    else if (key === "Tab" && menu.active && menu.active.text !== text) {
      event.preventDefault();
      fill(menu.active);
    } else if (!queue && menu.onKeyDown(event)) return;
    else if (key === "Enter" && !event.altKey && (!isTouch() || queue)) {
      event.preventDefault();
      submit(queue);
    }
  }

  return (
    <>
      {suggestions.length > 0 && (
        // biome-ignore lint/a11y/useAriaPropsSupportedByRole: `listProps` has the role
        <div className="composer-menu" {...menu.listProps} aria-label={t("Suggestions", "建议")}>
          {suggestions.map((suggestion, index) => (
            <div key={suggestion.text} {...menu.optionProps(suggestion, index)}>
              <span className="clip">{suggestion.label}</span>
              {suggestion.hint && <span className="mono faint">{suggestion.hint}</span>}
              <span className="clip grow faint">{suggestion.description}</span>
            </div>
          ))}
        </div>
      )}
      {files && suggestions.length === 0 && (
        <p className="composer-menu faint" role="status">
          {files.note}
        </p>
      )}
      <textarea
        ref={ref}
        rows={1}
        aria-label={t("Your message", "消息 (message)")}
        aria-autocomplete="list"
        placeholder={placeholder}
        value={text}
        {...menu.fieldProps}
        onChange={({ target }) => {
          draft.text.set(target.value);
          draft.problem.set(undefined);
          setCaret(target.selectionStart);
          setDismissed(false);
          menu.reset();
        }}
        onSelect={({ currentTarget }) => setCaret(currentTarget.selectionStart)}
        onKeyDown={onKeyDown}
        onPaste={(event) => {
          const { files, types } = event.clipboardData;
          // Cells or paragraphs from an office program come with a picture of themselves.
          if (files.length === 0 || (types.includes("text/plain") && types.includes("text/html"))) return;
          event.preventDefault();
          attach([...files]);
        }}
      />
    </>
  );
}
