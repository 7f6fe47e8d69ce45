import { randomBytes } from "node:crypto";
import { join } from "node:path";
import fastifyStatic from "@fastify/static";
import type { FastifyInstance } from "fastify";
import { errorBody } from "./graphql.ts";

/** Nothing from another origin and no inline script, so a model's text can neither run nor call out. */
const POLICY = [
  "default-src 'none'",
  ...["script-src", "connect-src", "worker-src", "manifest-src", "font-src"].map((kind) => `${kind} 'self'`),
  // xterm.js writes style elements and attributes, and takes no nonce.
  "style-src 'self' 'unsafe-inline'",
  "img-src 'self' data: blob:",
  ...["base-uri", "form-action", "frame-ancestors"].map((kind) => `${kind} 'none'`),
].join("; ");

const TICKET_MS = 120_000;

/** Serves the app. Returns the function that gives a single-use stand-in for a token, fit for a command line. */
export async function serveWorkbench(app: FastifyInstance): Promise<(token: string) => string> {
  const tickets = new Map<string | undefined, string>();
  app.post("/sign-in", async ({ headers: { authorization } }, reply) => {
    const token = tickets.get(authorization);
    tickets.delete(authorization);
    return token
      ? { token }
      : reply.code(401).send(errorBody("UNAUTHENTICATED", "That link was used, or has expired."));
  });

  app.addHook("onRequest", async (_, reply) => {
    reply.headers({ "content-security-policy": POLICY, "referrer-policy": "no-referrer" });
  });
  const root = join(import.meta.dirname, "workbench");
  await app.register(fastifyStatic, { root, maxAge: 0 });
  // An asset's name holds its hash.
  const assets = { root: join(root, "assets"), prefix: "/assets/", maxAge: "1y", immutable: true, preCompressed: true };
  await app.register(fastifyStatic, { ...assets, decorateReply: false });
  for (const page of ["/c/:id", "/settings", "/settings/:section", "/audit"]) {
    app.get(page, (_, reply) => reply.sendFile("index.html"));
  }

  return (token) => {
    const ticket = `ticket_${randomBytes(24).toString("hex")}`;
    tickets.set(`Bearer ${ticket}`, token);
    setTimeout(() => tickets.delete(`Bearer ${ticket}`), TICKET_MS).unref();
    return ticket;
  };
}
