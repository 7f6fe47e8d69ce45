import { z } from "zod";
import type { McpTarget } from "../mcp/types.ts";
import type { ToolSpec } from "../model/types.ts";

/**
 * `read` changes nothing, so it may run beside others and be repeated after a crash. `edit` changes files in the
 * workspace, undoably. `execute` may do anything. `session` changes only Anima's own state.
 */
export type ToolEffect = "read" | "edit" | "execute" | "session";

export interface ToolContract<Input extends z.ZodType = z.ZodType> {
  name: string;
  description: string;
  place: "outpost" | "habitat";
  effect: ToolEffect;
  input: Input;
  /** The JSON Schema that the model sees, when that is not made from `input`. */
  parameters?: ToolSpec["parameters"];
  mcp?: McpTarget;
}

export const defineTool = <Input extends z.ZodType>(contract: ToolContract<Input>): ToolContract<Input> => contract;

export type ToolInput<Contract extends ToolContract> = z.output<Contract["input"]>;

export function toolSpec({ name, description, input, parameters: given }: ToolContract): ToolSpec {
  if (given) return { name, description, parameters: given };
  const { $schema: _, ...parameters } = z.toJSONSchema(input, {
    io: "input",
    // Bounds are enforced when the call is parsed; in the prompt they only cost tokens.
    override: ({ jsonSchema }) => {
      for (const key of ["minimum", "maximum", "exclusiveMinimum", "minLength", "maxLength"]) delete jsonSchema[key];
    },
  });
  return { name, description, parameters };
}

export type ParsedInput<T> = { ok: true; input: T } | { ok: false; problem: string };

/** Models often write `null` for an argument they mean to leave out. */
const withoutNulls = (args: unknown): unknown =>
  args && typeof args === "object" && !Array.isArray(args)
    ? Object.fromEntries(Object.entries(args).filter(([, value]) => value !== null))
    : (args ?? {});

export function parseInput<Input extends z.ZodType>(
  contract: ToolContract<Input>,
  args: unknown,
): ParsedInput<z.output<Input>> {
  const parsed = contract.input.safeParse(withoutNulls(args));
  if (parsed.success) return { ok: true, input: parsed.data };
  return { ok: false, problem: `Invalid arguments for ${contract.name}:\n${z.prettifyError(parsed.error)}` };
}
