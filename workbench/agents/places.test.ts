import { expect, it } from "vitest";
import { defaultPlace } from "./places.ts";

const outpost = (name, usedAt, more) => ({
  instanceId: name,
  hostname: name,
  online: true,
  ssh: null,
  workspaces: [{ root: "/code", usedAt }],
  ...more,
});

it("defaults to the latest workspace that is online and needs no SSH, or to none", () => {
  const others = [outpost("far", "2027", { ssh: { destination: "far" } }), outpost("off", "2027", { online: false })];
  expect(defaultPlace(others)).toBeUndefined();
  expect(defaultPlace([...others, outpost("old", "2025"), outpost("new", "2026")]).hostname).toBe("new");
});
