import { remembered } from "./store.ts";

export const token = remembered<string | null>("token", null);

/** A link that was opened through a command line carries a single-use ticket, never the token itself. */
async function redeem(value: string): Promise<string | undefined> {
  if (!value.startsWith("ticket_")) return value;
  const response = await fetch("/sign-in", { method: "POST", headers: { authorization: `Bearer ${value}` } });
  return response.ok ? (await response.json()).token : undefined;
}

/** `text` is a token, or a whole sign-in link. */
export async function signIn(text: string): Promise<void> {
  const value = await redeem(text.replace(/^.*#token=/s, "").trim()).catch(() => undefined);
  if (value) token.set(value);
}

export async function takeTokenFromLink(): Promise<void> {
  const value = new URLSearchParams(location.hash.slice(1)).get("token");
  if (!value) return;
  history.replaceState(null, "", location.pathname + location.search);
  await signIn(value);
}
