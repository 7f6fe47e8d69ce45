import { plainText } from "../../domain/text.ts";

export const nameOf = (path: string): string => plainText(path.slice(path.lastIndexOf("/") + 1));

/** A file's name, then its folder, which is cut first. */
export function PathLabel({ path }: { path: string }) {
  const folder = path.slice(0, Math.max(0, path.lastIndexOf("/")));
  return (
    <span className="context-path grow" title={path}>
      <span className="clip">{nameOf(path)}</span> {folder && <span className="clip faint">{plainText(folder)}</span>}
    </span>
  );
}
