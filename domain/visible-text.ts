const HIDDEN = /(?![\n\t ])[\p{C}\p{Z}\p{Default_Ignorable_Code_Point}]/gu;

/** For text that someone approves: nothing is dropped, and whatever would be invisible is shown as `<U+001B>`. */
export const visibleText = (text: string): string =>
  text.replace(HIDDEN, (mark) => `<U+${mark.codePointAt(0)?.toString(16).toUpperCase().padStart(4, "0")}>`);
