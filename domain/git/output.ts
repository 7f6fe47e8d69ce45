import { LIMITS } from "../limits.ts";
import { plainText } from "../text.ts";

/** A password may hold a `/` that nobody escaped, which a port and a path must not be taken for. */
const USER = /^:\/\/(?:[^/@:]*:(?!\d+\/).*|[^/]*)@/;
/** The links with which forges offer to open a pull request. */
const HARMLESS_QUERY = /^\?(?:(?:merge_request%5B\w+%5D|source(?:Branch|Ref)?|t=1|expand=1)(?:=[^&]*)?(?:&|$))+$/;

/** A remote's address may hold a password, or a token as the user's name or in the query. */
export const withoutCredentials = (text: string): string =>
  text.replace(/:\/\/\S+/g, (address) =>
    address.replace(USER, "://").replace(/\?[^'"]*/, (query) => (HARMLESS_QUERY.test(query) ? query : "")),
  );

/** The end of `text`, where a failure is explained, from the start of a line or word. */
export const endOf = (text: string, length: number): string =>
  text.length <= length ? text : `…${text.slice(-length).replace(/^\S{0,200}/, "")}`;

/** What git printed, fit to show and to store. */
export const gitSaid = (...texts: string[]): string =>
  endOf(withoutCredentials(plainText(texts.join(""))).trim(), LIMITS.gitOutputLength);
