const preferred = navigator.languages.find((tag) => /^(en|zh)\b/i.test(tag));
export const language = preferred?.toLowerCase().startsWith("zh") ? "zh-CN" : "en";

/** Both languages stand at the place of use, so that neither can be missing or go stale. */
export const t = (english: string, chinese: string): string => (language === "en" ? english : chinese);

const UNITS = [
  ["day", 86_400],
  ["hour", 3600],
  ["minute", 60],
] as const;
const relative = new Intl.RelativeTimeFormat(language, { style: "narrow" });

export function timeAgo(iso: string): string {
  const seconds = (Date.now() - Date.parse(iso)) / 1000;
  const unit = UNITS.find(([, size]) => seconds >= size);
  return unit ? relative.format(-Math.floor(seconds / unit[1]), unit[0]) : t("now", "刚刚");
}
