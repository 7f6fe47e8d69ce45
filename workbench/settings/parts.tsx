import "./settings.css";
import type { ComponentProps, ReactNode } from "react";
import { PUBLIC_URL } from "../../client/api/settings.ts";
import { useApi } from "../app/habitat.tsx";
import { CopyButton } from "../ui/CopyButton.tsx";

interface Titled {
  title: ReactNode;
  detail?: ReactNode;
  children?: ReactNode;
}

export const Group = ({ title, detail, action, children }: Titled & { action?: ReactNode }) => (
  <section className="settings-group">
    <div className="row">
      <div className="grow">
        <h2>{title}</h2>
        {detail && <p className="faint">{detail}</p>}
      </div>
      {action}
    </div>
    {children}
  </section>
);

export const Rows = ({ children }: { children: ReactNode }) => <ul className="settings-rows">{children}</ul>;

export const Row = ({ title, detail, children }: Titled) => (
  <li className="settings-row">
    <div className="grow">
      {title}
      {detail && <div className="faint">{detail}</div>}
    </div>
    {children}
  </li>
);

type FieldProps = ComponentProps<"input"> & { label: string; onText(text: string): void };

export const Field = ({ label, onText, ...rest }: FieldProps) => (
  <label className="field">
    {label}
    <input
      className="input"
      autoComplete="off"
      autoCapitalize="off"
      spellCheck={false}
      onChange={({ target }) => onText(target.value)}
      {...rest}
    />
  </label>
);

export const Copyable = ({ text }: { text: string }) => (
  <div className="settings-copyable row">
    <code className="grow">{text}</code>
    <CopyButton text={text} />
  </div>
);

/** Where others reach the Habitat. */
export const useHabitatUrl = (): string => useApi(PUBLIC_URL, {}).data?.habitat.publicUrl ?? location.origin;
