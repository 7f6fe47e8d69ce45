import { Plus, Server } from "lucide-react";
import { useState } from "react";
import { t, timeAgo } from "../app/i18n.ts";
import { useLists } from "../app/lists.tsx";
import { Button, Empty, Loading } from "../ui/controls.tsx";
import { NewToken } from "./NewToken.tsx";
import { Group, Row, Rows } from "./parts.tsx";

export function Outposts() {
  const { outposts, readOnly } = useLists();
  const [attaching, setAttaching] = useState(false);
  const attach = t("Attach a machine", "接入机器");
  return (
    <Group
      title={t("Outposts", "前哨")}
      detail={t("The machines where agents read, edit and run commands.", "Agent 读取、编辑文件和运行命令的机器。")}
      action={
        !readOnly && (
          <Button icon={Plus} onClick={() => setAttaching(true)}>
            {attach}
          </Button>
        )
      }
    >
      {!outposts && <Loading />}
      {outposts?.length === 0 && <Empty icon={Server} title={t("No machine is attached", "尚未接入机器")} />}
      <Rows>
        {outposts?.map(({ instanceId, hostname, os, online, seenAt }) => (
          <Row key={instanceId} title={hostname} detail={`${os} · ${instanceId}`}>
            {online ? (
              <span className="settings-good">{t("Online", "在线")}</span>
            ) : (
              <span className="faint">{`${t("Offline", "离线")} · ${timeAgo(seenAt)}`}</span>
            )}
          </Row>
        ))}
      </Rows>
      {attaching && <NewToken title={attach} only="outpost" onClose={() => setAttaching(false)} />}
    </Group>
  );
}
