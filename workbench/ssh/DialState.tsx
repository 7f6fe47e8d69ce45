import "./ssh.css";
import { Fingerprint, KeyRound, Unplug } from "lucide-react";
import { type ReactNode, useState } from "react";
import type { OutpostSummary } from "../../client/api/operations.ts";
import { ANSWER_SSH } from "../../client/api/ssh.ts";
import type { SshQuestion } from "../../domain/outpost/ssh.ts";
import { useHabitat } from "../app/habitat.tsx";
import { t } from "../app/i18n.ts";
import { Button, Problem, Spinner } from "../ui/controls.tsx";
import { useAction } from "../ui/use-action.ts";
import type { Dial } from "./use-ssh.ts";

function Question({ host, question, viaInstanceId }: { host: string; question: SshQuestion; viaInstanceId: string }) {
  const { id: questionId, kind, text } = question;
  const habitat = useHabitat();
  const [typed, setTyped] = useState("");
  const { run, busy, error } = useAction((answer: string | null) =>
    habitat.request(ANSWER_SSH, { viaInstanceId, questionId, answer }),
  );
  const isKey = kind === "host-key";
  return (
    <form
      className="ssh-question"
      onSubmit={(event) => {
        event.preventDefault();
        void run(isKey ? "yes" : typed);
      }}
    >
      <strong className="row" role="alert">
        {isKey ? <Fingerprint /> : <KeyRound />}
        {isKey
          ? t(`Check the host key of ${host}`, `请核对 ${host} 的主机密钥`)
          : t(`Sign in to ${host}`, `登录 ${host}`)}
      </strong>
      {isKey ? (
        <p className="ssh-text mono">{text}</p>
      ) : (
        <label className="field">
          <span className="ssh-text">{text}</span>
          <input
            className="input"
            type={kind === "secret" ? "password" : "text"}
            autoComplete="off"
            spellCheck={false}
            // biome-ignore lint/a11y/noAutofocus: a password must not be typed into the composer
            autoFocus
            value={typed}
            onChange={({ target }) => setTyped(target.value)}
          />
        </label>
      )}
      <Problem error={error} />
      <div className="dialog-actions">
        <Button disabled={busy} onClick={() => run(null)}>
          {t("Cancel", "取消")}
        </Button>
        <Button type="submit" look="primary" disabled={busy}>
          {isKey ? t("Trust this key", "信任此密钥") : t("Continue", "继续")}
        </Button>
      </div>
    </form>
  );
}

/** What a connection is doing while its outpost is not online. `children` are further ways out of a failure. */
export function DialState({ host, dial, children }: { host: string; dial: Dial; children?: ReactNode }) {
  const { status, viaInstanceId } = dial;
  const retry = <Button onClick={dial.retry}>{t("Try again", "重试")}</Button>;
  if (status.phase === "failed") {
    return (
      <div className="ssh-question">
        <strong className="row">
          <Unplug />
          {t(`Not connected to ${host}`, `未连接到 ${host}`)}
        </strong>
        <p className="ssh-text" role="alert">
          {status.problem}
        </p>
        <div className="dialog-actions">
          {children}
          {retry}
        </div>
      </div>
    );
  }
  const { question, progress, phase } = status;
  if (question) return <Question key={question.id} host={host} question={question} viaInstanceId={viaInstanceId} />;
  return (
    <div className="ssh-progress row faint" role="status">
      <Spinner />
      <span className="grow clip">
        {progress ||
          (phase === "connected"
            ? t(`Waiting for ${host}…`, `正在等待 ${host}…`)
            : t(`Connecting to ${host}…`, `正在连接 ${host}…`))}
      </span>
      {phase === "connected" && retry}
    </div>
  );
}

export function ConnectorSelect({
  connectors,
  value,
  onChange,
}: {
  connectors: OutpostSummary[];
  value: string;
  onChange(instanceId: string): void;
}) {
  return (
    <select
      className="input"
      aria-label={t("Connect from", "连接自")}
      value={value}
      onChange={({ target }) => onChange(target.value)}
    >
      {connectors.map(({ instanceId, hostname }) => (
        <option key={instanceId} value={instanceId}>{`${hostname} · ${instanceId.slice(0, 4)}`}</option>
      ))}
    </select>
  );
}
