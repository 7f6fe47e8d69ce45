import { isAbsolute } from "node:path";
import { isObject } from "../../domain/mcp/schema.ts";

const SECRET_NAME = /^input:|key|token|secret|passw|auth|credential|cookie/i;
/** Shorter values are found in any text. */
const MIN_LENGTH = 4;

type Named = readonly [name: string, value: string];

const spellings = (value: string) => [
  value,
  value.trim(),
  value.replace(/^(Bearer|Basic) /i, ""),
  encodeURIComponent(value.toWellFormed()),
  JSON.stringify(value).slice(1, -1),
];

function replacer(values: readonly Named[]): (text: string) => string {
  const names = new Map(
    values.flatMap(([name, value]) => spellings(value).map((each) => [each.toLowerCase(), name] as const)),
  );
  const forms = [...names.keys()].filter(({ length }) => length >= MIN_LENGTH).sort((a, b) => b.length - a.length);
  if (forms.length === 0) return (text) => text;
  // Whatever the case, since a host name is lowered on its way into an error.
  const pattern = new RegExp(forms.map(RegExp.escape).join("|"), "gi");
  return (text) => text.replace(pattern, (found) => `\${${names.get(found.toLowerCase()) ?? "hidden"}}`);
}

/** Hiding a folder or a word such as `production` would only garble a result. */
const isOrdinary = (value: string) => isAbsolute(value) || /^[a-z]*$/.test(value) || value.length < 8;

/** Puts a variable's name in place of its value, in all that leaves the outpost. */
export class Secrets {
  readonly inError: (text: string) => string;
  readonly inText: (text: string) => string;

  /** `expanded` came from outside the definition; `given` are its `env` and `headers`. */
  constructor(expanded: readonly Named[] = [], given: readonly Named[] = []) {
    const secretGiven = given.filter(([name]) => SECRET_NAME.test(name));
    this.inError = replacer([...secretGiven, ...expanded]);
    const secretExpanded = expanded.filter(([name, value]) => SECRET_NAME.test(name) || !isOrdinary(value));
    this.inText = replacer([...secretGiven, ...secretExpanded]);
  }

  /** In the prose of a list of tools. Names and types must stay as they are. */
  inListing(value: unknown, key = ""): unknown {
    if (Array.isArray(value)) return value.map((each) => this.inListing(each, key));
    if (isObject(value)) return Object.fromEntries(Object.entries(value).map(([k, v]) => [k, this.inListing(v, k)]));
    return typeof value === "string" && !["name", "type", "required", "$ref"].includes(key)
      ? this.inText(value)
      : value;
  }
}
