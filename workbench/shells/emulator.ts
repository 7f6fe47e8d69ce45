import "@xterm/xterm/css/xterm.css";
import { FitAddon } from "@xterm/addon-fit";
import { Unicode11Addon } from "@xterm/addon-unicode11";
import { Terminal } from "@xterm/xterm";
import type { ShellLink } from "../../client/api/shells.ts";
import { LIMITS } from "../../domain/limits.ts";
import type { ShellOutput } from "../../domain/outpost/shells.ts";
import { showError } from "../app/habitat.tsx";
import { theme } from "../app/preferences.ts";
import { PREFERS_LIGHT, paletteOf } from "./palette.ts";

const RESIZE_MS = 60;
/** xterm.js lets the page breathe only between writes. */
const WRITE_UNITS = 8192;
const QUERIES = [
  { final: "c" },
  { prefix: ">", final: "c" },
  { final: "n" },
  { prefix: "?", final: "n" },
  { intermediates: "$", final: "p" },
  { prefix: "?", intermediates: "$", final: "p" },
];

/** The outpost has answered them, once. From here an answer would come late, and from each open page, as typed text. */
function ignoreQueries({ parser }: Terminal): void {
  for (const query of QUERIES) parser.registerCsiHandler(query, () => true);
  parser.registerDcsHandler({ intermediates: "$", final: "q" }, () => true);
  for (const colour of [4, 10, 11, 12]) parser.registerOscHandler(colour, (data) => data.includes("?"));
}

/** Whether the key is the shell's. */
function handleKey(terminal: Terminal, event: KeyboardEvent, leave: () => void): boolean {
  const copies = event.ctrlKey && event.code === "KeyC" && event.shiftKey;
  const leaves = event.shiftKey && event.key === "Escape";
  if (!copies && !leaves) return true;
  event.preventDefault();
  if (event.type !== "keydown") return false;
  if (leaves) leave();
  // Unlike the clipboard API, this also works on a page that is served over plain HTTP.
  else if (terminal.hasSelection()) document.execCommand("copy");
  return false;
}

/** Shows a shell in `host` until `signal` aborts. */
export function mountEmulator(host: HTMLElement, link: ShellLink, signal: AbortSignal, leave: () => void) {
  const { fontFamily, fontSize } = getComputedStyle(host);
  const terminal = new Terminal({
    fontFamily,
    fontSize: Number.parseFloat(fontSize),
    lineHeight: 1.15,
    scrollback: LIMITS.scrollbackLines,
    minimumContrastRatio: 4.5,
    theme: paletteOf(host),
    logLevel: "off",
    allowProposedApi: true,
  });
  // The same widths as on the outpost's screen.
  terminal.loadAddon(new Unicode11Addon());
  terminal.unicode.activeVersion = "11";
  const fit = new FitAddon();
  terminal.loadAddon(fit);
  terminal.open(host);
  ignoreQueries(terminal);
  terminal.attachCustomKeyEventHandler((event) => handleKey(terminal, event, leave));
  terminal.onData((text) => link.type(text).catch(showError));
  terminal.onBinary((text) => link.type(text, true).catch(showError));
  const paste = (event: ClipboardEvent): void => {
    event.preventDefault();
    event.stopPropagation();
    // With an escape, pasted text could end the brackets that keep a shell from running it.
    terminal.paste(event.clipboardData?.getData("text/plain").replaceAll("\x1b", "") ?? "");
  };
  host.addEventListener("paste", paste, { signal, capture: true });

  // Of several pages, the one that was last resized or focused sets the size.
  const claimSize = (): void => {
    const { cols = 0, rows = 0 } = fit.proposeDimensions() ?? {};
    if (!(host.clientHeight > 0 && cols > 0 && rows > 0)) return;
    const size = { cols: Math.min(cols, LIMITS.terminalColumns), rows: Math.min(rows, LIMITS.terminalRows) };
    link.resize(size).catch(showError);
  };
  let resizing: ReturnType<typeof setTimeout> | undefined;
  const observer = new ResizeObserver(() => {
    clearTimeout(resizing);
    resizing = setTimeout(claimSize, RESIZE_MS);
  });
  observer.observe(host);
  host.addEventListener("focusin", claimSize, { signal });
  claimSize();

  const recolour = (): void => {
    terminal.options.theme = paletteOf(host);
  };
  PREFERS_LIGHT.addEventListener("change", recolour, { signal });
  const unsubscribe = theme.subscribe(recolour);
  signal.addEventListener("abort", () => {
    clearTimeout(resizing);
    observer.disconnect();
    unsubscribe();
    terminal.dispose();
  });

  function draw({ text, reset, cols, rows }: ShellOutput): Promise<void> {
    if (reset) terminal.resize(cols, rows);
    const all = reset ? `\x1bc${text}` : text;
    for (let at = 0; at < all.length; at += WRITE_UNITS) terminal.write(all.slice(at, at + WRITE_UNITS));
    return new Promise((drawn) => terminal.write("", drawn));
  }
  /** A full-screen program may have asked for the arrow keys' other form. */
  const press = (sequence: string): void =>
    terminal.input(terminal.modes.applicationCursorKeysMode ? sequence.replace("[", "O") : sequence);
  return { focus: () => terminal.focus(), press, ended: link.follow(draw) };
}
