import type { Folder } from "../../coding/folder.js";
import { guardsInWords, guardsOf } from "../../coding/project/guards.js";
import { speakerIn } from "../../coding/project/speaker.js";
import { outranks } from "../../core/model/authority.js";
import type { Item, Ledger } from "../../index.js";
import type { Enforcement } from "../read/source.js";

/** What a coding agent's hooks make of a rule now. In a ledger that no hook has written to, that is nothing. */
export function enforcementOf(ledger: Ledger, id: string, folder: Folder | undefined): Enforcement {
  const rule = ledger.get(id) as Item;
  const session = speakerIn(ledger)?.session;
  if (session !== undefined && rule.scope.session?.includes(session) === false) return { hasEnded: true };
  const isGuarded = folder && (session !== undefined || rule.scope.worktree) && !outranks("user", rule.authority);
  return isGuarded ? { asks: guardsInWords(guardsOf(ledger, rule, folder)) || undefined } : {};
}
