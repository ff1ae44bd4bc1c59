/** A word that a POSIX shell takes exactly as it is. */
export function singleQuoted(word: string): string {
  return `'${word.replaceAll("'", "'\\''")}'`;
}
