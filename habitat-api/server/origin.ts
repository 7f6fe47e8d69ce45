import type { IncomingHttpHeaders } from "node:http";
import { hostname, networkInterfaces } from "node:os";

export const isLoopback = (name: string): boolean =>
  name === "localhost" || name === "[::1]" || name === "::1" || /^127\.\d+\.\d+\.\d+$/.test(name);

function ownNames(): string[] {
  const addresses = Object.values(networkInterfaces()).flatMap((list) => list ?? []);
  const name = hostname().toLowerCase();
  return [
    name,
    `${name}.local`,
    ...addresses.map(({ family, address }) => (family === "IPv6" ? `[${address}]` : address)),
  ];
}

/**
 * Why a request must be refused, if it must. The Host check stops DNS rebinding, and the Origin check stops other
 * sites' pages, those on other local ports included. Ports are not compared with ours, because tunnels change them.
 */
export function originProblem(
  { host, origin }: IncomingHttpHeaders,
  bound: string,
  publicUrl?: string,
): string | undefined {
  const asked = URL.parse(`http://${host}`);
  const published = publicUrl ? new URL(publicUrl) : undefined;
  const name = host && asked && !asked.username ? asked.hostname : "";
  const own = isLoopback(name) || name === published?.hostname || name === bound.toLowerCase();
  if (!own && (isLoopback(bound) || !ownNames().includes(name))) {
    return "This Habitat does not answer to that Host. Behind a proxy or a DNS name, set ANIMA_PUBLIC_URL.";
  }
  if (origin === undefined || origin === published?.origin || URL.parse(origin)?.host === asked?.host) return undefined;
  return "Requests from other origins are refused. Behind a proxy, set ANIMA_PUBLIC_URL.";
}
