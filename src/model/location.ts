import { homedir } from "node:os";
import { resolve } from "node:path";

export const MEMORY = ":memory:";

// Wider than it need be: a mistyped URL that was taken for a path would put its password in a folder's name.
const LIKE_A_URL = /^\W*(?:[a-z][\w+:-]+:\/\/|postgres(ql)?:)/i;

/** The file that a ledger's location names, if it names one. */
export function fileAt(location: string): string | undefined {
  if (location === MEMORY || LIKE_A_URL.test(location)) return undefined;
  // No shell expands it in `--db=~/x.db` or in a settings file, and a folder named "~" is dangerous to remove.
  return location.startsWith("~/") ? resolve(homedir(), `.${location.slice(1)}`) : resolve(location);
}
