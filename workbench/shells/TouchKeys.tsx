import { t } from "../app/i18n.ts";

const KEYS = {
  Esc: "\x1b",
  Tab: "\t",
  "^C": "\x03",
  "^D": "\x04",
  "←": "\x1b[D",
  "↓": "\x1b[B",
  "↑": "\x1b[A",
  "→": "\x1b[C",
};

/** The keys that a phone's keyboard lacks. */
export function TouchKeys({ press }: { press(sequence: string): void }) {
  return (
    <div className="shells-keys" role="toolbar" aria-label={t("Terminal keys", "终端按键")}>
      {Object.entries(KEYS).map(([name, sequence]) => (
        // Taking the focus would close the keyboard.
        <button
          key={name}
          type="button"
          onMouseDown={(event) => event.preventDefault()}
          onClick={() => press(sequence)}
        >
          {name}
        </button>
      ))}
    </div>
  );
}
