import { customAlphabet } from "nanoid";

/** Safe in a URL, a file name and a command line, where a leading dash would read as a flag. */
export const newId: () => string = customAlphabet("0123456789abcdefghijklmnopqrstuvwxyz", 12);

/** Nine letters and digits: the one shape of tool call id that every provider accepts. */
export const newCallId: () => string = customAlphabet(
  "0123456789abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ",
  9,
);
