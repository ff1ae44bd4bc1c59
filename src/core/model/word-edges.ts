/** Scripts that are written without spaces have no word boundary to respect. */
const JOINS = /(?![\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}\p{sc=Thai}])[\p{L}\p{N}]/u;

/** Whether a word or a number goes on across this place: "100" is not in "1000", "100,000" or "2.100". */
export function runsOn(text: string, at: number): boolean {
  if (/\d[.,:]\d/.test(text.slice(Math.max(0, at - 2), at + 2))) return true;
  return at > 0 && JOINS.test(text[at - 1]) && JOINS.test(text[at] ?? "");
}
