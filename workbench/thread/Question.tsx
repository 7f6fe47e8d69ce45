import { MessageCircleQuestion } from "lucide-react";
import { useState } from "react";
import { ANSWER_QUESTION } from "../../client/api/thread-operations.ts";
import { useMutate } from "../app/habitat.tsx";
import { t } from "../app/i18n.ts";
import { useConversation } from "../conversation/context.ts";
import { Button, isComposing, Problem } from "../ui/controls.tsx";
import { useAction } from "../ui/use-action.ts";
import { useCanAct } from "./use-can-act.ts";

export function Question({ callId, question, options }: { callId: string; question: string; options: string[] }) {
  const { id: conversationId } = useConversation();
  const mutate = useMutate();
  const canAct = useCanAct();
  const [typed, setTyped] = useState("");
  const { run, busy, error } = useAction((answer: string) =>
    mutate(ANSWER_QUESTION, { conversationId, callId, answer }),
  );
  const ready = typed.trim() !== "" && !busy;
  const label = t("Your answer", "你的回答");
  return (
    <section className="thread-card thread-ask" aria-label={t("Question", "提问")}>
      <p className="thread-ask-title" role="alert">
        <MessageCircleQuestion />
        {question}
      </p>
      {[...new Set(options)].map((option) => (
        <button key={option} type="button" className="option" disabled={busy || !canAct} onClick={() => run(option)}>
          {option}
        </button>
      ))}
      {canAct && (
        <div className="thread-choices">
          <input
            className="input"
            aria-label={label}
            placeholder={label}
            value={typed}
            onChange={({ target }) => setTyped(target.value)}
            onKeyDown={(event) => event.key === "Enter" && ready && !isComposing(event) && run(typed)}
          />
          <Button look="primary" disabled={!ready} onClick={() => run(typed)}>
            {t("Answer", "回答")}
          </Button>
        </div>
      )}
      <Problem error={error} />
    </section>
  );
}
