import { Unplug } from "lucide-react";
import { type ReactNode, useState } from "react";
import type { OutpostSummary } from "../../client/api/operations.ts";
import { addressLabel } from "../../client/api/ssh.ts";
import type { SshRoute } from "../../domain/outpost/ssh.ts";
import { t } from "../app/i18n.ts";
import { Button } from "../ui/controls.tsx";
import { ConnectorSelect, DialState } from "./DialState.tsx";
import { useConnectors, useDial } from "./use-ssh.ts";

interface Props {
  outpost: OutpostSummary;
  route: SshRoute;
}

function Dialling({ outpost, route, via, children }: Props & { via: string; children: ReactNode }) {
  const dial = useDial(route, via);
  if (outpost.online) return null;
  const replaced = dial.status.phase === "connected" && dial.status.instanceId !== outpost.instanceId;
  const problem = t(
    "The host now answers as another outpost, as when its ~/.anima was removed. Start a new agent on it.",
    "该主机现在是另一个前哨（例如其 ~/.anima 已被删除）。请在其上新建 Agent。",
  );
  return (
    <div className="ssh-notice">
      <DialState host={addressLabel(route)} dial={replaced ? { ...dial, status: { phase: "failed", problem } } : dial}>
        {children}
      </DialState>
    </div>
  );
}

/** Brings an outpost back: through the outpost that last reached it, or another that the user picks. */
export function Reconnect({ outpost, route }: Props) {
  const connectors = useConnectors(outpost.instanceId);
  const [picked, pick] = useState<string>();
  const [selected, select] = useState<string>();
  const among = (id: string | null | undefined) => connectors.find(({ instanceId }) => instanceId === id)?.instanceId;
  const via = among(picked) ?? among(route.viaInstanceId);
  if (via) {
    return (
      <Dialling outpost={outpost} route={route} via={via}>
        {connectors.length > 1 && <ConnectorSelect connectors={connectors} value={via} onChange={pick} />}
      </Dialling>
    );
  }
  if (outpost.online) return null;
  const host = addressLabel(route);
  const offered = among(selected) ?? connectors[0]?.instanceId;
  return (
    <div className="ssh-notice">
      <div className="ssh-progress row faint">
        <Unplug />
        <span className="grow">
          {offered
            ? t(`Reconnect to ${host} from`, `重新连接 ${host}，连接自`)
            : t(`${host} needs an online outpost to connect from.`, `需要一个在线的前哨才能连接 ${host}。`)}
        </span>
        {offered && (
          <>
            <ConnectorSelect connectors={connectors} value={offered} onChange={select} />
            <Button onClick={() => pick(offered)}>{t("Connect", "连接")}</Button>
          </>
        )}
      </div>
    </div>
  );
}
