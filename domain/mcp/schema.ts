type Schema = Record<string, unknown>;

export const isObject = (value: unknown): value is Schema =>
  typeof value === "object" && value !== null && !Array.isArray(value);

const MAX_DEPTH = 32;
const SCHEMA_MAPS = ["properties", "patternProperties", "$defs", "definitions"];
const SCHEMA_HOLDERS = ["items", "prefixItems", "additionalProperties", "anyOf", "oneOf", "allOf"];

const mapValues = (map: Schema, change: (value: unknown) => unknown): Schema =>
  Object.fromEntries(Object.entries(map).map(([key, value]) => [key, change(value)]));

function tidy(schema: unknown, depth: number): unknown {
  if (depth > MAX_DEPTH) throw new Error("its schema is nested too deeply");
  const inner = (each: unknown) => tidy(each, depth + 1);
  if (Array.isArray(schema)) return schema.map(inner);
  if (!isObject(schema)) return schema;
  const { $schema: _, ...tidied } = schema;
  for (const key of SCHEMA_MAPS) if (isObject(tidied[key])) tidied[key] = mapValues(tidied[key], inner);
  for (const key of SCHEMA_HOLDERS) if (key in tidied) tidied[key] = inner(tidied[key]);
  if (!Array.isArray(tidied.required)) delete tidied.required;
  // OpenAI refuses an array without `items`.
  if ([tidied.type].flat().includes("array")) tidied.items ??= {};
  return tidied;
}

function referent(reference: unknown, root: Schema): unknown {
  const [, holder = "", name = ""] = /^#\/(\$defs|definitions)\/([^/]+)$/.exec(String(reference)) ?? [];
  const definitions = root[holder];
  return isObject(definitions) ? definitions[name] : undefined;
}

interface Shape {
  properties: [string, unknown][];
  required: unknown[];
}

/** Every property that the schema may take, and those that it always needs. `budget` bounds a cycle of references. */
function shapeOf(schema: unknown, root: Schema, budget: { left: number }): Shape {
  if (--budget.left < 0) throw new Error("its schema has too many alternatives");
  if (!isObject(schema) || ![schema.type ?? "object"].flat().includes("object")) {
    throw new Error("its arguments are not an object");
  }
  const shapes = (list: unknown) => (Array.isArray(list) ? list.map((each) => shapeOf(each, root, budget)) : []);
  const all = [...shapes(schema.allOf), ...shapes("$ref" in schema && [referent(schema.$ref, root)])];
  const any = [...shapes(schema.anyOf), ...shapes(schema.oneOf)];
  return {
    properties: [
      ...Object.entries(isObject(schema.properties) ? schema.properties : {}),
      ...[...all, ...any].flatMap(({ properties }) => properties),
    ],
    required: [
      ...(Array.isArray(schema.required) ? schema.required : []),
      ...all.flatMap(({ required }) => required),
      ...(any[0]?.required.filter((name) => any.every(({ required }) => required.includes(name))) ?? []),
    ],
  };
}

/**
 * A plain object schema: providers refuse a whole request over anything else at the top. It may allow more than the
 * original, since the server checks its own arguments. Throws the reason when there is none.
 */
export function normaliseSchema(original: unknown): Schema {
  const root = tidy(original ?? {}, 0);
  if (!isObject(root)) throw new Error("its schema is not an object");
  const shape = shapeOf(root, root, { left: 200 });
  const forms = new Map<string, Map<string, unknown>>();
  for (const [name, form] of shape.properties) {
    if (!/^[\w.-]{1,64}$/.test(name)) throw new Error(`providers refuse its argument name "${name.slice(0, 80)}"`);
    forms.set(name, (forms.get(name) ?? new Map()).set(JSON.stringify(form), form));
  }
  const properties = Object.fromEntries(
    [...forms].map(([name, each]) => [name, each.size > 1 ? { anyOf: [...each.values()] } : [...each.values()][0]]),
  );
  const required = [...forms.keys()].filter((name) => shape.required.includes(name));
  const kept = ["description", "additionalProperties", "$defs", "definitions"].filter((key) => key in root);
  return {
    type: "object",
    properties,
    ...(required.length > 0 && { required }),
    ...Object.fromEntries(kept.map((key) => [key, root[key]])),
  };
}
