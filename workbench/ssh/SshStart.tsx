import { ArrowLeft, Server } from "lucide-react";
import { type ComponentProps, useState } from "react";
import type { OutpostSummary } from "../../client/api/operations.ts";
import { addressLabel } from "../../client/api/ssh.ts";
import type { SshAddress, SshRoute } from "../../domain/outpost/ssh.ts";
import { KnownPlaces } from "../agents/KnownPlaces.tsx";
import { t } from "../app/i18n.ts";
import { useLists } from "../app/lists.tsx";
import { Button, IconButton } from "../ui/controls.tsx";
import { ConnectorSelect, DialState } from "./DialState.tsx";
import { useConnectors, useDial } from "./use-ssh.ts";

type Chosen = SshAddress & { viaInstanceId: string };

interface HostFormProps {
  initial: SshRoute | undefined;
  connectors: OutpostSummary[];
  onBack(): void;
  onConnect(chosen: Chosen): void;
}

function HostForm({ initial, connectors, onBack, onConnect }: HostFormProps) {
  const [typed, setTyped] = useState({
    destination: initial?.destination ?? "",
    port: String(initial?.port ?? ""),
    identity: initial?.identity ?? "",
  });
  const [chosen, choose] = useState(initial?.viaInstanceId);
  const via = (connectors.find(({ instanceId }) => instanceId === chosen) ?? connectors[0])?.instanceId;
  const field = (name: keyof typeof typed, label: string, props: ComponentProps<"input">) => (
    <label className="field">
      {label}
      <input
        className="input mono"
        spellCheck={false}
        autoCapitalize="none"
        value={typed[name]}
        onChange={({ target }) => setTyped({ ...typed, [name]: target.value })}
        {...props}
      />
    </label>
  );
  return (
    <form
      className="ssh-form"
      onSubmit={(event) => {
        event.preventDefault();
        const { destination, port, identity } = typed;
        if (via) onConnect({ destination, port: Number(port) || null, identity: identity || null, viaInstanceId: via });
      }}
    >
      <div className="ssh-address">
        {field("destination", t("Destination", "目标主机"), {
          placeholder: t("user@host, or an SSH alias", "user@host 或 SSH 别名"),
          required: true,
          autoFocus: true,
        })}
        {field("port", t("Port", "端口"), { type: "number", min: 1, max: 65_535, placeholder: "22" })}
      </div>
      {field("identity", t("Identity file (optional)", "密钥文件（可选）"), { placeholder: "~/.ssh/id_ed25519" })}
      {via && (
        // biome-ignore lint/a11y/noLabelWithoutControl: ConnectorSelect is a select
        <label className="field">
          {t("Connect from", "连接自")}
          <ConnectorSelect connectors={connectors} value={via} onChange={choose} />
        </label>
      )}
      <p className="faint">
        {via
          ? t(
              "That machine's SSH keys and config are used. Anima installs its probe in ~/.anima on the host.",
              "将使用该机器的 SSH 密钥与配置。Anima 会把探针安装到主机的 ~/.anima。",
            )
          : t(
              "An online outpost makes the connection, and there is none.",
              "需要一个在线的前哨来建立连接，但目前没有。",
            )}
      </p>
      <div className="dialog-actions">
        <Button onClick={onBack}>{t("Back", "返回")}</Button>
        <Button type="submit" look="primary" disabled={!via}>
          {t("Connect", "连接")}
        </Button>
      </div>
    </form>
  );
}

function Connection({ chosen, onEdit, onClose }: { chosen: Chosen; onEdit(): void; onClose(): void }) {
  const dial = useDial(chosen, chosen.viaInstanceId);
  const remoteId = dial.status.phase === "connected" && dial.status.instanceId;
  const remote = useLists().outposts?.find(({ instanceId, online }) => instanceId === remoteId && online);
  const host = addressLabel(chosen);
  return (
    <>
      <div className="row">
        <IconButton icon={ArrowLeft} label={t("Change the host", "更改主机")} onClick={onEdit} />
        <Server />
        <span className="grow clip">{host}</span>
        {remote && <span className="faint clip">{`${remote.hostname} · ${remote.os}`}</span>}
      </div>
      {remote ? (
        <KnownPlaces outpost={remote} startBrowsing={remote.workspaces.length === 0} onClose={onClose} />
      ) : (
        <DialState host={host} dial={dial} />
      )}
    </>
  );
}

/** From a host's address to a folder on it. A `known` host connects at once, if its outpost is there to do it. */
export function SshStart({ known, onBack, onClose }: { known?: OutpostSummary; onBack(): void; onClose(): void }) {
  const connectors = useConnectors(known?.instanceId);
  const route = known?.ssh ?? undefined;
  const via = connectors.find(({ instanceId }) => instanceId === route?.viaInstanceId);
  const [chosen, choose] = useState<Chosen | undefined>(route && via && { ...route, viaInstanceId: via.instanceId });
  const [editing, setEditing] = useState(false);
  if (chosen && !editing) return <Connection chosen={chosen} onEdit={() => setEditing(true)} onClose={onClose} />;
  return (
    <HostForm
      initial={chosen ?? route}
      connectors={connectors}
      onBack={onBack}
      onConnect={(next) => {
        choose(next);
        setEditing(false);
      }}
    />
  );
}
