/**
 * `matchAll` for a global pattern that matches no empty text. `matchAll` copies the pattern first, which for a short
 * text takes ten times as long as the search.
 */
export function matchesOf(pattern: RegExp, text: string): RegExpExecArray[] {
  const matches: RegExpExecArray[] = [];
  for (let match = pattern.exec(text); match; match = pattern.exec(text)) matches.push(match);
  return matches;
}
