/** The value of a flag that was given none. No argument can hold it, and an empty value stays an error. */
export const BARE = "\0";

/** Gives `--prompt` and `--resume` the value `BARE` where they come last or before another flag. */
export const markBareFlags = (args: string[]): string[] =>
  args.map((arg, index) =>
    /^--(prompt|resume)$/.test(arg) && /^--[a-z][a-z-]*(=\S*)?$/.test(args[index + 1] ?? "--end")
      ? `${arg}=${BARE}`
      : arg,
  );
