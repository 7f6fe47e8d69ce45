import { z } from "zod";

const patterns = z.array(z.string().min(1)).default([]);

/** Command prefixes, such as `git push`, from the Habitat's config. `deny` beats `ask`, which beats `allow`. */
export const permissionRules = z.strictObject({ allow: patterns, ask: patterns, deny: patterns });
export type PermissionRules = z.infer<typeof permissionRules>;
