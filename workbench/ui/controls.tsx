import { CircleAlert, LoaderCircle, type LucideIcon } from "lucide-react";
import type { ComponentProps, KeyboardEvent, ReactNode } from "react";
import { messageOf } from "../../domain/errors.ts";
import { t } from "../app/i18n.ts";

type ButtonProps = ComponentProps<"button"> & { icon?: LucideIcon };

export function Button({
  icon: Icon,
  look,
  children,
  ...rest
}: ButtonProps & { look?: "primary" | "danger" | "quiet" }) {
  return (
    <button type="button" {...rest} className={`button ${look ?? ""} ${rest.className ?? ""}`}>
      {Icon && <Icon />}
      {children}
    </button>
  );
}

export function IconButton({ icon: Icon, label, ...rest }: ButtonProps & { icon: LucideIcon; label: string }) {
  return (
    <button type="button" aria-label={label} title={label} {...rest} className={`icon-button ${rest.className ?? ""}`}>
      <Icon />
    </button>
  );
}

export const Spinner = () => <LoaderCircle className="spin" />;

export function Empty({ icon: Icon, title, children }: { icon: LucideIcon; title: string; children?: ReactNode }) {
  return (
    <div className="empty">
      <Icon />
      <strong>{title}</strong>
      {children && <div>{children}</div>}
    </div>
  );
}

/** It appears only after a moment, so that a quick load does not flash. */
export const Loading = () => (
  <div className="empty loading" role="status" aria-label={t("Loading", "加载中")}>
    <Spinner />
  </div>
);

export const Failed = ({ error, retry }: { error: unknown; retry?: () => void }) => (
  <Empty icon={CircleAlert} title={t("That did not work", "出错了")}>
    <p role="alert">{messageOf(error)}</p>
    {retry && (
      <Button look="quiet" onClick={retry}>
        {t("Try again", "重试")}
      </Button>
    )}
  </Empty>
);

export const Problem = ({ error }: { error: unknown }) =>
  error ? (
    <p className="problem" role="alert">
      {messageOf(error)}
    </p>
  ) : null;

/** The key belongs to an input method, as when Enter confirms pinyin. Safari reports that only as key code 229. */
export const isComposing = ({ nativeEvent }: KeyboardEvent): boolean =>
  nativeEvent.isComposing || nativeEvent.keyCode === 229;
