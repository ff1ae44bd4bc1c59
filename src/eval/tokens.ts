/** Four characters to a token, for every architecture alike. */
export function tokensOf(text: string): number {
  return Math.ceil(text.length / 4);
}

/** As many of the first lines as fit, whole. */
export function firstLines(lines: readonly string[], maxTokens: number): string[] {
  let room = maxTokens * 4 + 1;
  const end = lines.findIndex((line) => {
    room -= line.length + 1;
    return room < 0;
  });
  return lines.slice(0, end < 0 ? undefined : end);
}

/** The last lines that fit, in their order. */
export function lastLines(lines: readonly string[], maxTokens: number): string[] {
  return firstLines(lines.toReversed(), maxTokens).reverse();
}
