import { byName, fitting } from "../files/output.ts";
import { homeTest, isSecret, isWithin, realPath, relativeTo } from "../sandbox.ts";
import { type Location, pathOf } from "./answers.ts";
import type { Place } from "./disk.ts";
import { readSource, type Source } from "./source.ts";

const SHOWN = 300;

/** Returns a test of whether a server's URI names a secret or Anima's own data. */
export function hiddenTest(place: Place): (uri: string) => boolean {
  const inHome = homeTest(place);
  return (uri) => {
    const path = pathOf(uri);
    if (path === undefined) return false;
    const real = realPath(path);
    return isSecret(path) || isSecret(real) || inHome(real);
  };
}

export function listed(lines: string[], none: string, total = lines.length): string {
  const shown = fitting(lines, undefined, SHOWN);
  return [...shown, ...(total > shown.length ? [`[And ${total - shown.length} more.]`] : [])].join("\n") || none;
}

/** `path:line:text`, as a search gives it. Outside the workspace no file is read, so there is no text. */
export async function listLocations(place: Place, found: (Location & { label?: string })[], none: string) {
  const isHidden = hiddenTest(place);
  const visible = found.filter(({ uri }) => !isHidden(uri));
  const sources = new Map<string, Source | undefined>();
  const lines = new Set<string>();
  for (const { uri, range, label } of visible.slice(0, SHOWN)) {
    const path = pathOf(uri);
    const real = path && realPath(path);
    const inside = real && isWithin(place.root, real) ? real : undefined;
    if (inside && !sources.has(inside)) sources.set(inside, await readSource(inside));
    const shown = inside ? sources.get(inside)?.show(range.start) : undefined;
    const name = inside ? relativeTo(place.root, inside) : (path ?? uri);
    const text = label ?? shown?.text ?? (inside ? "" : "(outside the workspace)");
    lines.add(`${name}:${shown?.line ?? range.start.line + 1}:${text}`);
  }
  const output = listed([...lines], none, lines.size + Math.max(0, visible.length - SHOWN));
  return visible.length < found.length ? `${output}\n[Files that may hold secrets are left out.]` : output;
}

export const byPlace = (a: Location, b: Location): number =>
  byName(a.uri, b.uri) || a.range.start.line - b.range.start.line;
