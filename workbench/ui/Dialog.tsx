import { X } from "lucide-react";
import { type ReactNode, useLayoutEffect, useRef } from "react";
import { t } from "../app/i18n.ts";
import { Button, IconButton, Problem } from "./controls.tsx";
import { useAction } from "./use-action.ts";

interface DialogProps {
  title: string;
  onClose(): void;
  /** Without the heading and padding. */
  bare?: boolean;
  children: ReactNode;
}

/** Open for as long as it is rendered. The focus starts on the element marked `data-autofocus`. */
export function Dialog({ title, onClose, bare, children }: DialogProps) {
  const ref = useRef<HTMLDialogElement>(null);
  useLayoutEffect(() => {
    const dialog = ref.current;
    dialog?.showModal();
    dialog?.querySelector<HTMLElement>("[data-autofocus]")?.focus();
    return () => dialog?.close();
  }, []);
  return (
    <dialog
      ref={ref}
      className="dialog"
      aria-label={title}
      onCancel={onClose}
      onMouseDown={({ target, currentTarget }) => target === currentTarget && onClose()}
    >
      {bare ? (
        children
      ) : (
        <>
          <header className="row">
            <h2 className="grow">{title}</h2>
            <IconButton icon={X} label={t("Close", "关闭")} onClick={onClose} />
          </header>
          <div className="dialog-body">{children}</div>
        </>
      )}
    </dialog>
  );
}

interface ConfirmProps extends Omit<DialogProps, "bare"> {
  action: string;
  danger?: boolean;
  disabled?: boolean;
  /** The dialog closes when this succeeds, and shows the error when it does not. */
  onConfirm(): Promise<unknown>;
}

export function Confirm({ action, danger, disabled, onConfirm, children, ...dialog }: ConfirmProps) {
  const { run, busy, error } = useAction(() => onConfirm().then(dialog.onClose));
  return (
    <Dialog {...dialog}>
      {children}
      <Problem error={error} />
      <div className="dialog-actions">
        <Button data-autofocus onClick={dialog.onClose}>
          {t("Cancel", "取消")}
        </Button>
        <Button look={danger ? "danger" : "primary"} disabled={busy || disabled} onClick={() => run()}>
          {action}
        </Button>
      </div>
    </Dialog>
  );
}
