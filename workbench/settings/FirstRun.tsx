import { MODEL_SETTINGS } from "../../client/api/settings.ts";
import { useApi } from "../app/habitat.tsx";
import { t } from "../app/i18n.ts";
import { Failed, Loading } from "../ui/controls.tsx";
import { ProviderForm } from "./ProviderForm.tsx";

export function FirstRun({ onDone }: { onDone(): void }) {
  const { data, error, refetch } = useApi(MODEL_SETTINGS, {});
  if (!data) return error ? <Failed error={error} retry={refetch} /> : <Loading />;
  return (
    <div className="settings-scroll">
      <div className="settings-first">
        <div>
          <h1>{t("Connect a model", "连接模型")}</h1>
          <p className="faint">
            {t(
              "Use a hosted provider or a server of your own. The key is stored on the Habitat and never shown again.",
              "使用托管的提供商或自己的服务器。密钥保存在栖息地，不会再次显示。",
            )}
          </p>
        </div>
        <ProviderForm settings={data.modelSettings} makeDefault onSaved={onDone} />
      </div>
    </div>
  );
}
