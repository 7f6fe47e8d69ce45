import "./shell.css";
import { WifiOff } from "lucide-react";
import { lazy, Suspense, useEffect } from "react";
import { Route, Switch, useLocation } from "wouter";
import { NewAgent } from "../agents/NewAgent.tsx";
import { Palette } from "../agents/Palette.tsx";
import { Sidebar } from "../agents/Sidebar.tsx";
import { ConversationPage } from "../conversation/ConversationPage.tsx";
import { Boundary } from "../ui/Boundary.tsx";
import { Loading } from "../ui/controls.tsx";
import { Home } from "./Home.tsx";
import { useLinkStatus } from "./habitat.tsx";
import { t } from "./i18n.ts";
import { useNotifications } from "./notifications.ts";
import { overlay, phoneColumn } from "./overlays.ts";
import { agentsOpen } from "./preferences.ts";
import { useShortcuts } from "./shortcuts.ts";
import { useStore } from "./store.ts";

const SettingsPage = lazy(async () => ({ default: (await import("../settings/SettingsPage.tsx")).SettingsPage }));
const AuditPage = lazy(async () => ({ default: (await import("../audit/AuditPage.tsx")).AuditPage }));

/** These read the list of conversations, a change of which must not redraw the whole shell. */
function Listeners() {
  useShortcuts();
  useNotifications();
  return null;
}

export function Shell() {
  const [path] = useLocation();
  const shown = useStore(overlay);
  const offline = useLinkStatus().state === "offline";
  useEffect(() => {
    if (path) phoneColumn.set("main");
  }, [path]);
  const close = () => overlay.set(null);
  return (
    <div className="shell" data-agents={useStore(agentsOpen)} data-column={useStore(phoneColumn)}>
      {offline && (
        <div className="offline row" role="alert">
          <WifiOff />
          {t(
            "The Habitat cannot be reached. Reconnecting; nothing is lost.",
            "无法连接栖息地。正在重连，内容不会丢失。",
          )}
        </div>
      )}
      <Listeners />
      <Sidebar />
      <Boundary key={path}>
        <Suspense fallback={<Loading />}>
          <Switch>
            <Route path="/c/:id">{({ id }) => <ConversationPage id={id} />}</Route>
            <Route path="/settings/:section?" component={SettingsPage} />
            <Route path="/audit" component={AuditPage} />
            <Route component={Home} />
          </Switch>
        </Suspense>
      </Boundary>
      {(shown === "search" || shown === "archived") && (
        <Palette key={shown} archived={shown === "archived"} onClose={close} />
      )}
      {shown === "new-agent" && <NewAgent onClose={close} />}
    </div>
  );
}
