// Format 2 kept a bullet of a rule file without the heading that it needs, such as "Forbidden".
import type { RuleChange } from "../coding/project/rule-changes.js";
import { isWithdrawn } from "../core/model/item.js";
import type { Ledger } from "../index.js";

/** For the first look at files that format 2 tracked. A rule that only gains its heading says what it did, and reopens nothing. */
export function passHeadings(ledger: Ledger, changes: Map<string, RuleChange | undefined>): void {
  for (const [id, change] of changes) {
    const rule = ledger.get(id);
    if (change?.op === "revise" && rule && !isWithdrawn(rule.status) && change.text?.endsWith(`: ${rule.text}`))
      changes.set(id, { ...change, force: rule.force, material: false });
  }
}
