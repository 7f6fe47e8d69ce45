import { CircleCheck } from "lucide-react";
import { useId, useState } from "react";
import * as api from "../../client/api/settings.ts";
import { useApi, useMutate } from "../app/habitat.tsx";
import { t } from "../app/i18n.ts";
import { Button, Problem, Spinner } from "../ui/controls.tsx";
import { useAction } from "../ui/use-action.ts";
import { Field } from "./parts.tsx";

const OTHER = "openai-compatible";
const LABELS: Record<string, string> = {
  anthropic: "Anthropic",
  openai: "OpenAI",
  google: "Google",
  deepseek: "DeepSeek",
  openrouter: "OpenRouter",
  ollama: "Ollama",
  [OTHER]: t("Other OpenAI-compatible", "其他 OpenAI 兼容服务"),
};

interface FormProps {
  settings: api.ModelSettings;
  /** The provider to change. Without one, the form offers the presets. */
  editing?: api.Provider;
  makeDefault?: boolean;
  onSaved(): void;
}

export function ProviderForm(props: FormProps) {
  const { settings, editing } = props;
  const [chosen, choose] = useState(editing?.name ?? settings.presets[0]?.name);
  const preset = settings.presets.find(({ name }) => name === chosen);
  return (
    <div className="settings-form">
      {!editing && (
        <fieldset className="settings-presets" aria-label={t("Provider", "提供商")}>
          {settings.presets.map(({ name }) => (
            <Button key={name} aria-pressed={name === chosen} onClick={() => choose(name)}>
              {LABELS[name] ?? name}
            </Button>
          ))}
        </fieldset>
      )}
      {/* A key typed for one provider must not stay in the form for the next. */}
      <Fields key={chosen} {...props} preset={preset} />
    </div>
  );
}

function Fields({ settings, editing, preset, makeDefault, onSaved }: FormProps & { preset?: api.Preset }) {
  const mutate = useMutate();
  const listId = useId();
  const named = (wanted?: string) => settings.providers.find(({ name }) => name === wanted);
  const start = editing ?? named(preset?.name);
  const [form, setForm] = useState({
    name: editing?.name ?? preset?.name ?? OTHER,
    baseUrl: start?.baseUrl ?? preset?.baseUrl ?? "",
    apiKey: "",
    model: editing?.models[0]?.id ?? "",
    context: String(editing?.models[0]?.contextTokens ?? ""),
  });
  const bind = (field: keyof typeof form) => ({
    value: form[field],
    onText: (text: string) => setForm({ ...form, [field]: text }),
  });
  const existing = named(form.name.trim());
  const hasKey = existing?.saved && existing.hasKey;
  const keepsKey = hasKey && existing.baseUrl === form.baseUrl.trim().replace(/\/+$/, "");
  const input = {
    name: form.name,
    baseUrl: form.baseUrl || null,
    apiKey: form.apiKey || (keepsKey ? null : ""),
    model: form.model,
    contextTokens: form.context ? Number(form.context) : null,
  };

  // Asked on reaching the model field, not while typing, so that no key goes to a half-typed address.
  const [asked, ask] = useState<api.ProviderInput>();
  const offered = useApi(api.PROVIDER_MODELS, { input: asked ?? input }, !asked);
  const ids = offered.data?.providerModels ?? [];

  const [passed, setPassed] = useState<{ form: typeof form; ms: number }>();
  const { run, busy, error } = useAction(async (action: "test" | "save") => {
    setPassed(undefined);
    if (action === "save") return mutate(api.SAVE_PROVIDER, { input, makeDefault }).then(onSaved);
    setPassed({ form, ms: (await mutate(api.TEST_PROVIDER, { input })).testProvider });
  });

  let keyHint = preset?.hosted ? "" : t("Only if the server needs one", "仅在服务器需要时填写");
  if (keepsKey) keyHint = t("Saved. Leave empty to keep it", "已保存。留空则保持不变");
  return (
    <form
      className="settings-form"
      onSubmit={(event) => {
        event.preventDefault();
        void run("save");
      }}
    >
      {existing && existing.overriddenBy.length > 0 && <p className="settings-note">{overrideText(existing)}</p>}
      {!editing && preset?.name === OTHER && <Field label={t("Name", "名称")} required {...bind("name")} />}
      <Field
        label={t("Base URL", "接口地址")}
        required
        inputMode="url"
        placeholder="http://127.0.0.1:8080/v1"
        {...bind("baseUrl")}
      />
      <Field
        label={t("API key", "API 密钥")}
        type="password"
        autoComplete="new-password"
        placeholder={keyHint}
        {...bind("apiKey")}
      />
      {hasKey && !keepsKey && !form.apiKey && (
        <p className="settings-note">
          {t(
            "The address changed. Type the key again, or saving removes it.",
            "地址已更改。请重新输入密钥，否则保存时会将其移除。",
          )}
        </p>
      )}
      <Field
        label={t("Model", "模型")}
        required
        list={listId}
        placeholder={
          ids.length > 0 ? ids.slice(0, 3).join(", ") : t("Choose one, or type its id", "选择模型或输入其 ID")
        }
        onFocus={() => ask({ ...input, model: "", contextTokens: null })}
        {...bind("model")}
      />
      <datalist id={listId}>
        {ids.map((id) => (
          <option key={id} value={id} />
        ))}
      </datalist>
      {!preset?.hosted && (
        <Field
          label={t("Context window, in tokens", "上下文窗口（token 数）")}
          type="number"
          min={1}
          max={2 ** 31 - 1}
          placeholder={t("As set on the server, such as 32768", "与服务器的设置一致，例如 32768")}
          {...bind("context")}
        />
      )}
      <Problem error={error} />
      <div className="row">
        <span className="grow row" role="status">
          {busy && <Spinner />}
          {passed?.form === form && (
            <span className="row settings-good">
              <CircleCheck />
              {t(`The model answered in ${passed.ms} ms`, `模型已响应，用时 ${passed.ms} 毫秒`)}
            </span>
          )}
        </span>
        <Button disabled={busy} onClick={({ currentTarget }) => currentTarget.form?.reportValidity() && run("test")}>
          {t("Test", "测试")}
        </Button>
        <Button type="submit" look="primary" disabled={busy}>
          {t("Save", "保存")}
        </Button>
      </div>
    </form>
  );
}

export function overrideText({ overriddenBy }: api.Provider): string {
  const sources = overriddenBy.join(", ");
  return t(`Set by ${sources}, which overrides what is saved here.`, `由 ${sources} 设置，优先于此处保存的内容。`);
}
