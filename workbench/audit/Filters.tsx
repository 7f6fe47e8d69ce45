import { useState } from "react";
import { AUDIT_CHOICES, type AuditFilter } from "../../client/api/inspection.ts";
import { titleOf } from "../agents/Group.tsx";
import { useApi } from "../app/habitat.tsx";
import { t } from "../app/i18n.ts";
import { useLists } from "../app/lists.tsx";
import { KINDS } from "./Row.tsx";

interface FieldProps {
  label: string;
  value: string;
  onChange(value: string): void;
}

function Choice({ label, value, onChange, choices }: FieldProps & { choices: [id: string, name: string][] }) {
  const names = new Map([["", t("All", "全部")], ...choices]);
  // A link may name something that is no longer listed, and the filter still applies.
  if (!names.has(value)) names.set(value, value);
  return (
    <label className="field">
      {label}
      <select className="input" value={value} onChange={({ target }) => onChange(target.value)}>
        {[...names].map(([id, name]) => (
          <option key={id} value={id}>
            {name}
          </option>
        ))}
      </select>
    </label>
  );
}

const toInstant = (local: string): string => new Date(local).toJSON() ?? "";

function toLocal(instant: string): string {
  const time = new Date(instant);
  return new Date(time.getTime() - time.getTimezoneOffset() * 60_000).toJSON()?.slice(0, 16) ?? "";
}

/** Shown in the browser's zone; the value is in UTC, so a link means the same everywhere. */
function Time({ label, value, onChange }: FieldProps) {
  const [typed, setTyped] = useState("");
  return (
    <label className="field audit-time">
      {label}
      <input
        className="input"
        type="datetime-local"
        max="9999-12-31T23:59"
        value={toInstant(typed) === value ? typed : toLocal(value)}
        onChange={({ target }) => {
          setTyped(target.value);
          onChange(toInstant(target.value));
        }}
      />
    </label>
  );
}

export function Filters({ filter, onChange }: { filter: AuditFilter; onChange(filter: AuditFilter): void }) {
  const { outposts = [] } = useLists();
  const conversations = Object.values(useApi(AUDIT_CHOICES, {}).data ?? {}).flat();
  const field = (name: keyof AuditFilter, label: string): FieldProps => ({
    label,
    value: filter[name] ?? "",
    onChange: (value) => onChange({ ...filter, [name]: value }),
  });
  return (
    <div className="audit-filters">
      <Time {...field("from", t("From", "起始时间"))} />
      <Time {...field("to", t("Until", "截止时间"))} />
      <Choice
        {...field("kind", t("Kind", "类型"))}
        choices={Object.entries(KINDS).map(([kind, { name }]) => [kind, name])}
      />
      <Choice
        {...field("outpostInstanceId", t("Outpost", "前哨"))}
        choices={outposts.map(({ instanceId, hostname }) => [instanceId, hostname])}
      />
      <Choice
        {...field("worldId", t("Project", "项目"))}
        choices={conversations.flatMap(({ projectWorld: world }) => (world ? [[world.id, world.title]] : []))}
      />
      <Choice
        {...field("conversationId", t("Conversation", "对话"))}
        choices={conversations.map((conversation) => [conversation.id, titleOf(conversation)])}
      />
    </div>
  );
}
