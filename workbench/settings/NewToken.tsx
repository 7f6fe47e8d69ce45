import { type ReactNode, useState } from "react";
import { CREATE_TOKEN } from "../../client/api/settings.ts";
import { useMutate } from "../app/habitat.tsx";
import { t } from "../app/i18n.ts";
import { Button, Problem } from "../ui/controls.tsx";
import { Dialog } from "../ui/Dialog.tsx";
import { useAction } from "../ui/use-action.ts";
import { Copyable, Field, useHabitatUrl } from "./parts.tsx";

export const ROLES: Record<string, string> = {
  viewer: t("Viewer: reads and replays", "查看者：只能查看和回放"),
  operator: t("Operator: can do everything", "操作者：可执行所有操作"),
  outpost: t("Outpost: attaches a machine", "前哨：用于接入机器"),
};

function AttachCommand({ token, url }: { token: string; url: string }) {
  return (
    <>
      <p>
        {t(
          "On the other machine, install Anima by running this in a clone of its repository:",
          "在另一台机器上克隆 Anima 仓库，并在其中运行以下命令来安装：",
        )}
      </p>
      <Copyable text="npm install && npm link" />
      <p>{t("Then start the probe:", "然后启动探针：")}</p>
      {/* A variable, unlike an argument, does not show in the process list. */}
      <Copyable text={`ANIMA_TOKEN=${token} anima-probe --habitat-url '${url.replaceAll("'", "%27")}'`} />
    </>
  );
}

/** Creates a token and shows it, once, in the form in which it is used. */
export function NewToken({ title, only, onClose }: { title: string; only?: string; onClose(): void }) {
  const mutate = useMutate();
  const url = useHabitatUrl();
  const [name, setName] = useState("");
  const [role, setRole] = useState(only ?? "viewer");
  const [token, setToken] = useState<string>();
  const { run, busy, error } = useAction(async () =>
    setToken((await mutate(CREATE_TOKEN, { role, name })).createToken),
  );
  let content: ReactNode = (
    <form
      className="settings-form"
      onSubmit={(event) => {
        event.preventDefault();
        void run();
      }}
    >
      <Field
        label={t("Token name", "令牌名称")}
        placeholder={t("Optional. The audit log shows it", "可选，会显示在审计记录中")}
        data-autofocus
        value={name}
        onText={setName}
      />
      {!only && (
        <label className="field">
          {t("Role", "角色")}
          <select className="input" value={role} onChange={({ target }) => setRole(target.value)}>
            {Object.entries(ROLES).map(([value, label]) => (
              <option key={value} value={value}>
                {label}
              </option>
            ))}
          </select>
        </label>
      )}
      <Problem error={error} />
      <div className="dialog-actions">
        <Button type="submit" look="primary" disabled={busy}>
          {t("Create token", "创建令牌")}
        </Button>
      </div>
    </form>
  );
  if (token) {
    content = (
      <>
        {role === "outpost" ? (
          <AttachCommand token={token} url={url} />
        ) : (
          <>
            <Copyable text={token} />
            <p>{t("Or as a link that signs in:", "或使用登录链接：")}</p>
            <Copyable text={`${url}/#token=${token}`} />
          </>
        )}
        <p className="faint">{t("Copy it now. The token cannot be shown again.", "请立即复制，令牌不会再次显示。")}</p>
        {/^(localhost|\[::1\]|127(\.\d+){3})$/.test(new URL(url).hostname) && (
          <p className="settings-note">
            {t(
              'This is a loopback address, which another machine cannot reach. Forward the port with "ssh -R", or set "host" and "publicUrl" in habitat.json and restart the Habitat.',
              "这是回环地址，其他机器无法访问。请用 ssh -R 转发端口，或在 habitat.json 中设置 host 和 publicUrl 后重启栖息地。",
            )}
          </p>
        )}
        <div className="dialog-actions">
          <Button autoFocus onClick={onClose}>
            {t("Done", "完成")}
          </Button>
        </div>
      </>
    );
  }
  return (
    <Dialog title={title} onClose={onClose}>
      {content}
    </Dialog>
  );
}
