/** One UTF-16 code unit as JSON would escape it, for where it must be seen and not obeyed. */
export function speltOut(character: string): string {
  return `\\u${character.charCodeAt(0).toString(16).padStart(4, "0")}`;
}

/** A text without its case and accents, as a search compares it. */
export function folded(text: string): string {
  return text.normalize("NFKD").replace(/\p{M}/gu, "").toLowerCase();
}

// Scripts that are written without spaces are indexed character by character.
const WORD =
  /[\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}\p{sc=Thai}\p{Extended_Pictographic}]|(?:(?![\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}\p{sc=Thai}])[\p{L}\p{N}]){1,64}/gu;

/** Split and folded here, so that every store, and a report, finds the same things. */
export function wordsIn(text: string): string[] {
  return folded(text).match(WORD) ?? [];
}

/** The words that a search finds a version by. */
export function wordsOfVersion(id: string, { text, data }: { text: string; data?: unknown }): string[] {
  const values = (JSON.stringify(data) ?? "").replace(/\\(?:u....|.)/g, " ");
  return wordsIn(`${id} ${text} ${values}`);
}
