/** How long a test waits for any one event. It only catches a hang, so it is far above what a busy machine needs. */
export const PATIENCE_MS = 60_000;
