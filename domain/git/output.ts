import { LIMITS } from "../limits.ts";
import { plainText } from "../text.ts";

/** A remote's address may hold a password, or a token as the user's name or in the query. */
export const withoutCredentials = (text: string): string =>
  text.replace(/:\/\/[^\s'"]+/g, (address) => address.replace(/^:\/\/[^/]*@/, "://").replace(/\?.*/, ""));

/** The end of `text`, where a failure is explained, from the start of a line or word. */
export const endOf = (text: string, length: number): string =>
  text.length <= length ? text : `…${text.slice(-length).replace(/^\S{0,200}/, "")}`;

/** What git printed, fit to show and to store. */
export const gitSaid = (...texts: string[]): string =>
  endOf(withoutCredentials(plainText(texts.join(""))).trim(), LIMITS.gitOutputLength);
