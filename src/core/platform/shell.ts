/** A word that a POSIX shell takes exactly as it is. */
export function singleQuoted(word: string): string {
  return `'${word.replaceAll("'", "'\\''")}'`;
}

/** Codex marks its model's shell itself. In Claude Code, a hook does so with `RELIANCE_AS`. */
export function isModelsShell({ RELIANCE_AS: as, CODEX_THREAD_ID: thread } = process.env): boolean {
  return as ? as === "agent" || as === "tool" : Boolean(thread);
}
