import "./conversation.css";
import { Ghost } from "lucide-react";
import { lazy, Suspense, useEffect, useState } from "react";
import { LiveConversation } from "../../client/api/live-conversation.ts";
import { baseName } from "../../client/api/workspaces.ts";
import { hasCode } from "../../domain/errors.ts";
import { titleOf } from "../agents/Group.tsx";
import { useHabitat } from "../app/habitat.tsx";
import { t } from "../app/i18n.ts";
import { useLists } from "../app/lists.tsx";
import { isPhone, phoneColumn } from "../app/overlays.ts";
import { Page } from "../app/Page.tsx";
import { contextOpen } from "../app/preferences.ts";
import { store, useStore } from "../app/store.ts";
import { Composer } from "../composer/Composer.tsx";
import { ContextColumn } from "../context/ContextColumn.tsx";
import { ConversationSsh } from "../ssh/ConversationSsh.tsx";
import { Thread } from "../thread/Thread.tsx";
import { Empty, Failed, Loading } from "../ui/controls.tsx";
import { ConversationBar } from "./ConversationBar.tsx";
import { ConversationContext, type OpenConversation, useLive } from "./context.ts";

const Timeline = lazy(async () => ({ default: (await import("../timeline/Timeline.tsx")).Timeline }));

function Body({ travelling, onReturn }: { travelling: boolean; onReturn(): void }) {
  const { readOnly } = useLists();
  const empty = useLive(({ items, hasMoreBefore }) => items.length === 0 && !hasMoreBefore) && !travelling;
  const root = useLive(({ state }) => state.workspace?.root);
  // The composer keeps its place in the tree, and so its focus, when the first message turns the page into a thread.
  return (
    <div className={empty ? "hero" : "conversation"}>
      {empty ? (
        <h2>
          {root
            ? t(`What shall we do in ${baseName(root)}?`, `在 ${baseName(root)} 中做点什么？`)
            : t("What is on your mind?", "想聊点什么？")}
        </h2>
      ) : (
        <Thread />
      )}
      {!readOnly && <ConversationSsh />}
      {travelling ? (
        <Suspense>
          <Timeline onClose={onReturn} />
        </Suspense>
      ) : (
        !readOnly && <Composer />
      )}
    </div>
  );
}

function Columns() {
  const error = useLive((snapshot) => snapshot.error);
  const { roleKnown } = useLists();
  const loaded = useLive((snapshot) => snapshot.loaded) && roleKnown;
  const gone = useLive(({ state }) => state.deleted) || hasCode(error, "NOT_FOUND");
  const title = useLive(({ state }) => titleOf(state));
  const [travelling, setTravelling] = useState(false);
  const [open, column] = [useStore(contextOpen), useStore(phoneColumn)];
  if (gone || error || !loaded) {
    return (
      <Page title="">
        {gone && (
          <Empty icon={Ghost} title={t("This conversation does not exist, or was deleted", "此对话不存在或已被删除")} />
        )}
        {!gone && (error ? <Failed error={error} retry={() => location.reload()} /> : <Loading />)}
      </Page>
    );
  }
  return (
    <>
      <Page title={title} bar={<ConversationBar travelling={travelling} onTravel={setTravelling} />}>
        <Body travelling={travelling} onReturn={() => setTravelling(false)} />
      </Page>
      {(isPhone() ? column === "context" : open) && <ContextColumn />}
    </>
  );
}

export function ConversationPage({ id }: { id: string }) {
  const habitat = useHabitat();
  const [conversation] = useState(
    (): OpenConversation => ({
      id,
      live: new LiveConversation(habitat, id),
      moment: store(null),
      reveal: store(null),
      compose: store(null),
    }),
  );
  useEffect(() => {
    const left = new AbortController();
    void conversation.live.follow(left.signal);
    conversation.reveal.subscribe(() => (isPhone() ? phoneColumn.set("context") : contextOpen.set(true)));
    return () => left.abort();
  }, [conversation]);
  return (
    <ConversationContext value={conversation}>
      <Columns />
    </ConversationContext>
  );
}
