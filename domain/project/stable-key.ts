import { z } from "zod";

const MAX_KEY_LENGTH = 300;
const URL_FORM = /^(?:https?|ftps?|git|ssh|git\+ssh|ssh\+git):\/\/(?:[^/]*@)?(\[[^\]/]+\]|[^/:]+)(?::\d*)?\/([^?#]*)/i;
/** One letter before the colon is a Windows drive. A second colon names a remote helper, and `//` another scheme. */
const SCP_FORM = /^(?:[^/]*@)?(\[[^\]/]+\]|[^/:]{2,}):(?!:|\/\/)(.*)$/;
const HOST = /^(?:[\p{L}\p{N}_.-]+|\[[\da-f:.]+\])$/u;
const INVISIBLE = /[\p{Cc}\p{Cf}\p{Cs}]/u;

/** Azure DevOps has four addresses for each repository. */
function located(host: string, path: string[]): string[] {
  const azure = (parts: string[]) => ["dev.azure.com", ...parts.filter((part) => part !== "_git")];
  if (host === "ssh.dev.azure.com" || host === "vs-ssh.visualstudio.com") {
    return azure(path[0] === "v3" ? path.slice(1) : path);
  }
  if (host === "dev.azure.com") return azure(path);
  const organisation = /^([^.]+)\.visualstudio\.com$/.exec(host)?.[1];
  if (organisation) return azure([organisation, ...(path[0] === "DefaultCollection" ? path.slice(1) : path)]);
  return [host, ...path];
}

/** `null` for a remote that does not name the same thing on another machine. */
export function keyOfRemote(remote: string): string | null {
  const [, name = "", path = ""] = URL_FORM.exec(remote) ?? SCP_FORM.exec(remote) ?? [];
  const host = name.toLowerCase();
  const parts = path.split("/").filter(Boolean);
  // What comes before an `@` in the path may be a password with a slash in it.
  if (!HOST.test(host) || parts.length === 0 || path.includes("@")) return null;
  const key = `git:${located(host, parts).join("/")}`.replace(/\/?\.git$/, "").normalize("NFC");
  return key.length <= MAX_KEY_LENGTH && !INVISIBLE.test(key) ? key : null;
}

/** A key as a person wrote it. No message repeats it, as it may hold a password. */
export const stableKey = z.string("Expected a key, such as manual:my-project").transform((written, context) => {
  const refuse = (message: string) => {
    context.addIssue({ code: "custom", message });
    return z.NEVER;
  };
  if (written.length > MAX_KEY_LENGTH) return refuse(`A key has at most ${MAX_KEY_LENGTH} characters`);
  const [, prefix, name] = /^(git|novel|manual):\s*(\S.*)$/is.exec(written.trim().normalize("NFC")) ?? [];
  if (!prefix || !name) return refuse("A key is git:, novel: or manual: and then a name, such as manual:my-project");
  if (INVISIBLE.test(name)) return refuse("A key cannot have control or invisible characters");
  if (/:.*@|:\/\//.test(name)) return refuse("A key cannot be a URL or hold credentials");
  if (prefix.toLowerCase() !== "git") return `${prefix.toLowerCase()}:${name}`;
  const key = /[@?#]/.test(name) ? null : keyOfRemote(`https://${name}`);
  return key ?? refuse("A git: key is a host and a path without credentials, such as git:github.com/org/repo");
});

/** The title of a World that nobody has named. */
export const titleOfKey = (key: string): string =>
  key.startsWith("git:") ? key.slice(key.indexOf("/") + 1) : key.slice(key.indexOf(":") + 1);

export const PROJECT_FILE = ".anima/project.json";

export const projectFile = z.object({
  version: z.literal(1, "Expected the number 1, the only version that this Anima reads"),
  stable_key: stableKey,
  display_name: z.string().trim().max(200).nullish(),
  world_id: z.never("Remove world_id: it belongs to one Habitat, and this file is shared").optional(),
});
