import { Plus } from "lucide-react";
import { useState } from "react";
import { REVOKE_TOKEN, TOKENS } from "../../client/api/settings.ts";
import { useApi, useMutate } from "../app/habitat.tsx";
import { t, timeAgo } from "../app/i18n.ts";
import { Button, Failed, Loading } from "../ui/controls.tsx";
import { Confirm } from "../ui/Dialog.tsx";
import { NewToken, ROLES } from "./NewToken.tsx";
import { Group, Row, Rows } from "./parts.tsx";

export function Tokens() {
  const { data, error, refetch } = useApi(TOKENS, {});
  const mutate = useMutate();
  const [creating, setCreating] = useState(false);
  const [revoking, setRevoking] = useState<string>();
  if (!data) return error ? <Failed error={error} retry={refetch} /> : <Loading />;
  const [create, revoke] = [t("New token", "新建令牌"), t("Revoke", "撤销")];
  const own = data.habitat.tokenName;
  return (
    <Group
      title={t("Tokens", "令牌")}
      detail={t("Every browser, terminal and probe signs in with one.", "每个浏览器、终端和探针都用令牌登录。")}
      action={
        <Button icon={Plus} onClick={() => setCreating(true)}>
          {create}
        </Button>
      }
    >
      <Rows>
        {data.tokens.map(({ name, role, createdAt }) => (
          <Row key={name} title={name} detail={`${ROLES[role] ?? role} · ${timeAgo(createdAt)}`}>
            {name === own && <span className="faint">{t("This browser", "此浏览器")}</span>}
            <Button aria-label={`${revoke} ${name}`} onClick={() => setRevoking(name)}>
              {revoke}
            </Button>
          </Row>
        ))}
      </Rows>
      {creating && (
        <NewToken
          title={create}
          onClose={() => {
            setCreating(false);
            refetch();
          }}
        />
      )}
      {revoking && (
        <Confirm
          danger
          title={t(`Revoke ${revoking}?`, `撤销 ${revoking}？`)}
          action={revoke}
          onClose={() => setRevoking(undefined)}
          onConfirm={() => mutate(REVOKE_TOKEN, { name: revoking }).then(refetch)}
        >
          <p>
            {revoking === own
              ? t("This browser uses it, so you will be signed out.", "此浏览器正在使用该令牌，撤销后你将退出登录。")
              : t(
                  "Whatever uses it is disconnected. This cannot be undone.",
                  "使用该令牌的连接都会断开，此操作无法恢复。",
                )}
          </p>
        </Confirm>
      )}
    </Group>
  );
}
