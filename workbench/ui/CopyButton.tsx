import { Check, Copy } from "lucide-react";
import { useState } from "react";
import { t } from "../app/i18n.ts";
import { IconButton } from "./controls.tsx";

/** `navigator.clipboard` does not exist on plain HTTP, where the older command still works. */
function copy(text: string): void {
  const write = (event: ClipboardEvent) => {
    event.clipboardData?.setData("text/plain", text);
    event.preventDefault();
  };
  if (navigator.clipboard) void navigator.clipboard.writeText(text);
  else {
    document.addEventListener("copy", write, { once: true });
    document.execCommand("copy");
  }
}

export function CopyButton({ text, className }: { text: string; className?: string }) {
  const [copied, setCopied] = useState(false);
  const onClick = () => {
    copy(text);
    setCopied(true);
    setTimeout(setCopied, 1500, false);
  };
  return <IconButton icon={copied ? Check : Copy} label={t("Copy", "复制")} className={className} onClick={onClick} />;
}
