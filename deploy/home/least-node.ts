import manifest from "../../package.json" with { type: "json" };

/** The oldest major version of Node that Anima runs on. */
export const LEAST_NODE = Number(manifest.engines.node.replace(">=", ""));
