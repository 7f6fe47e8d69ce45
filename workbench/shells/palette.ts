import type { ITheme } from "@xterm/xterm";

const NAMES = ["black", "red", "green", "yellow", "blue", "magenta", "cyan", "white"];
const COLOURS = {
  dark: [
    "#2b2d34 #ee7b78 #6fc383 #dcae58 #76a9f0 #c596ee #62bfc7 #c4c7ce",
    "#7c818c #f8a3a0 #98dfa8 #f0cd84 #9fc4f8 #dab7f7 #8fdae0 #ffffff",
  ],
  light: [
    "#1c1e22 #b4232d #186a32 #805400 #1558b8 #7a3bb8 #0f6a75 #b9bdc5",
    "#5d636e #d13640 #1f8540 #9a6a00 #2a70d8 #9455d4 #16838f #ffffff",
  ],
};

export const PREFERS_LIGHT = matchMedia("(prefers-color-scheme: light)");

export function isLight(): boolean {
  const { theme } = document.documentElement.dataset;
  return theme === "light" || (theme === "system" && PREFERS_LIGHT.matches);
}

/** The text and the background are those of `host`, which the style sheet sets. */
export function paletteOf(host: HTMLElement): ITheme {
  const { color, backgroundColor } = getComputedStyle(host);
  const [normal = [], bright = []] = COLOURS[isLight() ? "light" : "dark"].map((row) => row.split(" "));
  const named = NAMES.flatMap((name, index) => [
    [name, normal[index]],
    [`bright${name.charAt(0).toUpperCase()}${name.slice(1)}`, bright[index]],
  ]);
  return {
    ...Object.fromEntries(named),
    foreground: color,
    background: backgroundColor,
    cursor: color,
    cursorAccent: backgroundColor,
    selectionBackground: `${normal[4]}55`,
  };
}
