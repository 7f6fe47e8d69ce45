import { expect, it } from "vitest";
import { withoutCredentials } from "./output.ts";

it.each([
  ["'https://ada:p@ss@example.invalid/r.git/': 403", "'https://example.invalid/r.git/': 403"],
  ["https://token@example.invalid/r", "https://example.invalid/r"],
  ["https://ada:it's/b64?@example.invalid/r", "https://example.invalid/r"],
  ["'https://example.invalid/r?token=abc' failed", "'https://example.invalid/r' failed"],
  ["https://example.invalid/new?source=a&token=abc", "https://example.invalid/new"],
])("removes the credential from %s", (text, clean) => expect(withoutCredentials(text)).toBe(clean));

it.each([
  "https://example.invalid:8443/@scope/package",
  "remote: https://example.invalid/r/-/merge_requests/new?merge_request%5Bsource_branch%5D=topic",
])("leaves %s alone", (text) => expect(withoutCredentials(text)).toBe(text));
