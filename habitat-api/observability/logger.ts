import pino, { type Logger } from "pino";
import { AnimaError, messageOf } from "../../domain/errors.ts";
import { plainText } from "../../domain/text.ts";

const FORMATS = ["json", "text"] as const;
const LEVELS = ["info", "warn", "error", "silent"] as const;
const REPEAT_MS = 60_000;
const DISTINCT_FAILURES = 100;

export interface LogDefaults {
  format: (typeof FORMATS)[number];
  level: (typeof LEVELS)[number];
}

function choice<T extends string>(name: string, choices: readonly T[], fallback: T): T {
  const value = process.env[name]?.trim().toLowerCase() || fallback;
  const chosen = choices.find((known) => known === value);
  if (chosen) return chosen;
  throw new AnimaError("BAD_INPUT", `${name} is one of ${choices.join(", ")}.`);
}

function readable(line: string): string {
  const { level: _level, time: _time, msg, stack, ...fields } = JSON.parse(line);
  const words = Object.entries(fields).map(([key, value]) => `${key}=${JSON.stringify(value)}`);
  return plainText([msg, ...words].join(" ") + (stack ? `\n${stack}` : ""));
}

/** Writes to stderr through the console, which outlives a reader that has gone. */
export function createLogger(defaults: LogDefaults): Logger {
  const show = choice("ANIMA_LOG_FORMAT", FORMATS, defaults.format) === "json" ? (line: string) => line : readable;
  return pino(
    {
      level: choice("ANIMA_LOG_LEVEL", LEVELS, defaults.level),
      base: null,
      timestamp: pino.stdTimeFunctions.isoTime,
      formatters: { level: (level) => ({ level }) },
    },
    { write: (line) => console.error(show(line.trimEnd())) },
  );
}

/** Errors come from drivers and parsers, which may quote what they were given. */
export function withoutSecrets(text: string): string {
  const secrets = Object.entries(process.env).flatMap(([name, value = ""]) =>
    // A shorter one, such as a local server's dummy key, would also match ordinary words.
    /(_KEY|_TOKEN|PASSWORD)$/.test(name) && value.length >= 8 ? [value] : [],
  );
  return secrets
    .reduce((rest, secret) => rest.replaceAll(secret, "***"), text)
    .replace(/anima_[0-9a-f]{64}/g, "***")
    .replace(/:\/\/[^\s/]*@/g, "://***@")
    .replace(/(password=)[^\s&]+/gi, "$1***")
    .replace(/".*"(\.\.\.)? (?=is not valid JSON)/s, "*** ");
}

/** Logs a failure at once, and its repeats as one count a minute later. */
export function failureReporter(logger: Logger): (error: unknown, doing: string) => void {
  const recent = new Map<string, { repeats: number }>();
  return (error, doing) => {
    const message =
      recent.size < DISTINCT_FAILURES
        ? withoutSecrets(`Failed while ${doing}: ${messageOf(error)}`)
        : "Failed while doing more things than the log can list";
    const seen = recent.get(message);
    if (seen) return void seen.repeats++;
    const entry = { repeats: 0 };
    recent.set(message, entry);
    setTimeout(() => {
      recent.delete(message);
      if (entry.repeats > 0) logger.error(entry, message);
    }, REPEAT_MS).unref();
    const unexpected = error instanceof Error && !(error instanceof AnimaError);
    logger.error(
      {
        code: error instanceof AnimaError ? error.code : undefined,
        stack: unexpected ? error.stack?.match(/^ {4}at .*:\d+\)?$/gm)?.join("\n") : undefined,
      },
      message,
    );
  };
}
