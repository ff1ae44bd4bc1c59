/** One UTF-16 code unit as JSON would escape it, for where it must be seen and not obeyed. */
export function speltOut(character: string): string {
  return `\\u${character.charCodeAt(0).toString(16).padStart(4, "0")}`;
}

/** A text without its case and accents, as a search compares it. */
export function folded(text: string): string {
  return text.normalize("NFKD").replace(/\p{M}/gu, "").toLowerCase();
}
