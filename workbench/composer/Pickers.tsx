import { Brain, ChevronDown, ListChecks, type LucideIcon, ShieldCheck, Zap } from "lucide-react";
import type { Choices } from "../../client/api/slash-commands.ts";
import type { Mode } from "../../domain/conversation/events.ts";
import { t } from "../app/i18n.ts";

interface Option<T> {
  value: T;
  short: string;
  long?: string;
  icon?: LucideIcon;
}

/** The browser's own menu, under a short label. */
function Picker<T extends string | null>(props: {
  label: string;
  value: T;
  options: Option<T>[];
  choose(value: T): void;
}) {
  const { label, value, options, choose } = props;
  const chosen = options.find((option) => option.value === value);
  return (
    <span className="composer-picker" data-value={value}>
      {chosen?.icon && <chosen.icon />}
      <span className="clip" aria-hidden>
        {chosen?.short}
      </span>
      <ChevronDown />
      <select
        aria-label={label}
        title={`${label}: ${chosen?.long ?? chosen?.short}`}
        value={value ?? ""}
        onChange={({ target }) => choose((target.value || null) as T)}
      >
        {options.map((option) => (
          <option key={option.value} value={option.value ?? ""}>
            {option.long ?? option.short}
          </option>
        ))}
      </select>
    </span>
  );
}

const mode = (value: Mode, icon: LucideIcon, short: string, meaning: string) => ({
  value,
  icon,
  short,
  long: `${short} · ${meaning}`,
});

const MODES = [
  mode("ask", ShieldCheck, t("Ask", "询问"), t("edits files, asks before commands", "直接修改文件，运行命令前询问")),
  mode("plan", ListChecks, t("Plan", "计划"), t("only reads, and proposes a plan", "只读，并提出计划")),
  mode("auto", Zap, t("Auto", "自动"), t("edits and runs commands unasked", "无需询问即可修改和运行命令")),
];

const EFFORTS: Option<Choices["effort"]>[] = (
  [
    { value: null, short: t("Default", "默认"), long: t("Default effort", "默认强度") },
    { value: "none", short: t("None", "关闭") },
    { value: "low", short: t("Low", "低") },
    { value: "medium", short: t("Medium", "中") },
    { value: "high", short: t("High", "高") },
  ] as const
).map((option) => ({ ...option, icon: Brain }));

const shortName = (model: string) => model.slice(model.lastIndexOf("/") + 1);

interface PickersProps {
  choices: Choices;
  models: readonly string[];
  defaultModel: string | undefined;
  choose(change: Partial<Choices>): void;
}

export function Pickers({ choices, models, defaultModel, choose }: PickersProps) {
  const names = new Set(choices.model ? [...models, choices.model] : models);
  const modelOptions: Option<string | null>[] = [
    {
      value: null,
      short: defaultModel ? shortName(defaultModel) : t("Model", "模型"),
      long: `${t("Default", "默认")} · ${defaultModel ?? t("not set", "未设置")}`,
    },
    ...[...names].map((value) => ({ value, short: shortName(value), long: value })),
  ];
  return (
    <>
      <Picker label={t("Mode", "模式")} value={choices.mode} options={MODES} choose={(mode) => choose({ mode })} />
      <Picker
        label={t("Model", "模型")}
        value={choices.model}
        options={modelOptions}
        choose={(model) => choose({ model })}
      />
      <Picker
        label={t("Effort", "思考强度")}
        value={choices.effort}
        options={EFFORTS}
        choose={(effort) => choose({ effort })}
      />
    </>
  );
}
