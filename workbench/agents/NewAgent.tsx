import { MessageSquare, Server, SquareTerminal } from "lucide-react";
import { lazy, Suspense, useState } from "react";
import { Link } from "wouter";
import type { OutpostSummary } from "../../client/api/operations.ts";
import { addressLabel } from "../../client/api/ssh.ts";
import { t } from "../app/i18n.ts";
import { useLists } from "../app/lists.tsx";
import { useSshHold } from "../ssh/use-ssh.ts";
import { Loading } from "../ui/controls.tsx";
import { Dialog } from "../ui/Dialog.tsx";
import { KnownPlaces, type OtherChoice } from "./KnownPlaces.tsx";
import { knownPlaces } from "./places.ts";

const SshStart = lazy(async () => ({ default: (await import("../ssh/SshStart.tsx")).SshStart }));

/** Each address once, under the outpost that answered there last. */
function sshHosts(outposts: OutpostSummary[]): Map<string, OutpostSummary> {
  const oldestFirst = [...outposts].sort((a, b) => a.seenAt.localeCompare(b.seenAt));
  return new Map(oldestFirst.flatMap((outpost) => (outpost.ssh ? [[addressLabel(outpost.ssh), outpost]] : [])));
}

export function NewAgent({ onClose }: { onClose(): void }) {
  const { outposts = [] } = useLists();
  const online = outposts.filter((outpost) => outpost.online);
  const [chosen, choose] = useState(knownPlaces(online)[0]?.outpostInstanceId);
  const [ssh, setSsh] = useState<{ known?: OutpostSummary }>();
  const outpost = online.find(({ instanceId }) => instanceId === chosen) ?? online[0];
  useSshHold(ssh ? undefined : outpost);
  const title = t("New Agent", "新建 Agent");
  if (ssh) {
    return (
      <Dialog title={`${title} · SSH`} onClose={onClose}>
        <Suspense fallback={<Loading />}>
          <SshStart known={ssh.known} onBack={() => setSsh(undefined)} onClose={onClose} />
        </Suspense>
      </Dialog>
    );
  }
  const others: OtherChoice[] = [
    ...[...sshHosts(outposts)]
      .filter(([, known]) => known !== outpost)
      .map(([label, known]) => ({
        key: known.instanceId,
        Icon: Server,
        label,
        note: known.online ? t("connected", "已连接") : "SSH",
        choose: () => (known.online ? choose(known.instanceId) : setSsh({ known })),
      })),
    { key: "ssh", Icon: SquareTerminal, label: t("Connect over SSH…", "通过 SSH 连接…"), choose: () => setSsh({}) },
    { key: "none", Icon: MessageSquare, label: t("No workspace", "无工作区"), choose: (start) => start({}) },
  ];
  return (
    <Dialog title={title} onClose={onClose}>
      {outpost ? (
        <label className="field">
          {t("Outpost", "前哨")}
          <select className="input" value={outpost.instanceId} onChange={({ target }) => choose(target.value)}>
            {outposts.map(({ instanceId, hostname, os, online }) => (
              <option key={instanceId} value={instanceId} disabled={!online}>
                {`${hostname} · ${online ? os : t("offline", "离线")} · ${instanceId.slice(0, 4)}`}
              </option>
            ))}
          </select>
        </label>
      ) : (
        <p className="faint">
          {t("No outpost is attached, so there is no folder to work in. ", "没有已连接的前哨，因此没有可用的文件夹。")}
          <Link href="/settings/outposts" onClick={onClose}>
            {t("Attach a machine", "连接一台机器")}
          </Link>
        </p>
      )}
      <KnownPlaces outpost={outpost} others={others} onClose={onClose} />
    </Dialog>
  );
}
