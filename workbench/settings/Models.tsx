import { Cpu, Pencil, Plus, Trash2 } from "lucide-react";
import { useState } from "react";
import * as api from "../../client/api/settings.ts";
import { showError, useApi, useMutate } from "../app/habitat.tsx";
import { t } from "../app/i18n.ts";
import { Button, Empty, Failed, IconButton, Loading } from "../ui/controls.tsx";
import { Confirm, Dialog } from "../ui/Dialog.tsx";
import { overrideText, ProviderForm } from "./ProviderForm.tsx";
import { Group, Row, Rows } from "./parts.tsx";

export function Models() {
  const { data, error, refetch } = useApi(api.MODEL_SETTINGS, {});
  const mutate = useMutate();
  const [form, setForm] = useState<{ editing?: api.Provider }>();
  const [removing, setRemoving] = useState<string>();
  if (!data) return error ? <Failed error={error} retry={refetch} /> : <Loading />;
  const { providers, defaultSetBy } = data.modelSettings;
  const chosen = data.models.find(({ isDefault }) => isDefault)?.name ?? "";
  const [label, add] = [t("Default model", "默认模型"), t("Add a model", "添加模型")];
  return (
    <>
      <Group title={t("Models", "模型")}>
        <Rows>
          <Row title={label} detail={t("For conversations that have not chosen one.", "用于未指定模型的对话。")}>
            <select
              className="input"
              aria-label={label}
              value={chosen}
              disabled={Boolean(defaultSetBy)}
              onChange={({ target }) => mutate(api.SET_DEFAULT_MODEL, { name: target.value }).then(refetch, showError)}
            >
              {!chosen && <option value="">{t("None", "无")}</option>}
              {data.models.map(({ name }) => (
                <option key={name}>{name}</option>
              ))}
            </select>
          </Row>
        </Rows>
        {defaultSetBy && (
          <p className="settings-note">
            {t(
              `${defaultSetBy} sets the default model. Remove it there to choose here.`,
              `默认模型由 ${defaultSetBy} 指定。移除该设置后才能在此选择。`,
            )}
          </p>
        )}
      </Group>
      <Group
        title={t("Providers", "提供商")}
        detail={t("Keys stay on the Habitat and are never shown again.", "密钥保存在栖息地，不会再次显示。")}
        action={
          <Button icon={Plus} onClick={() => setForm({})}>
            {add}
          </Button>
        }
      >
        {providers.length === 0 && <Empty icon={Cpu} title={t("No saved providers", "没有已保存的提供商")} />}
        <Rows>
          {providers.map((provider) => {
            const { name, baseUrl, hasKey, models, saved, overriddenBy } = provider;
            const facts = [baseUrl, hasKey && t("key saved", "已保存密钥"), models.map(({ id }) => id).join(", ")];
            return (
              <Row
                key={name}
                title={name}
                detail={
                  <>
                    {facts.filter(Boolean).join(" · ")}
                    {overriddenBy.length > 0 && <p>{overrideText(provider)}</p>}
                  </>
                }
              >
                {!overriddenBy.includes("habitat.json") && (
                  <IconButton
                    icon={Pencil}
                    label={t(`Edit ${name}`, `编辑 ${name}`)}
                    onClick={() => setForm({ editing: provider })}
                  />
                )}
                {saved && (
                  <IconButton
                    icon={Trash2}
                    label={t(`Remove ${name}`, `移除 ${name}`)}
                    onClick={() => setRemoving(name)}
                  />
                )}
              </Row>
            );
          })}
        </Rows>
      </Group>
      {form && (
        <Dialog title={form.editing?.name ?? add} onClose={() => setForm(undefined)}>
          <ProviderForm
            settings={data.modelSettings}
            editing={form.editing}
            onSaved={() => {
              setForm(undefined);
              refetch();
            }}
          />
        </Dialog>
      )}
      {removing && (
        <Confirm
          danger
          title={t(`Remove ${removing}?`, `移除 ${removing}？`)}
          action={t("Remove", "移除")}
          onClose={() => setRemoving(undefined)}
          onConfirm={() => mutate(api.REMOVE_PROVIDER, { name: removing }).then(refetch)}
        >
          <p>
            {t(
              "Its saved key is removed too. Conversations that use it will need another model.",
              "已保存的密钥也会移除。使用它的对话需要改用其他模型。",
            )}
          </p>
        </Confirm>
      )}
    </>
  );
}
