/**
 * An estimate that errs high: one token for every three letters of a word, one for every other ASCII character but a
 * single space, and one for every UTF-8 byte of the rest, which is the most that a byte-level tokenizer can take.
 */
export function estimateTokens(text: string): number {
  return Buffer.byteLength(text.replace(/ ?(?:[A-Z][a-z]{1,2}|[a-z]{1,3})/g, "w"));
}
