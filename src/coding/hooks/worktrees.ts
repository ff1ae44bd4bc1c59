// Each linked worktree has the rules of its own files, from when an agent first works there until it is removed.
import { existsSync, readdirSync } from "node:fs";
import { isAbsolute, join } from "node:path";
import { CHECKOUTS } from "../../core/model/checkouts.js";
import { isWithdrawn } from "../../core/model/item.js";
import { findUpward } from "../../core/platform/place.js";
import { inMainCheckout, worktreeName } from "../../core/platform/worktree.js";
import type { Command, Item } from "../../index.js";
import { checkoutKey } from "../folder.js";
import { LAST_RUN, WRITTEN } from "../names.js";
import { forgettingRuns } from "../project/checks.js";
import { LAST_LOOKS } from "../project/rule-files.js";
import { fileWritten } from "../project/written.js";
import type { HookSession } from "./session.js";

/** Puts the checkout on record, so that `complete` looks at it, whoever calls that and from wherever. */
export async function noteCheckout({ ledger, folder }: HookSession): Promise<void> {
  const [key, place] = [checkoutKey(folder), folder.isRooted ? "." : folder.root];
  if (CHECKOUTS.get(ledger, key) !== place) await ledger.apply([CHECKOUTS.set(place, key)]);
}

/** The agent may make a worktree and work there, with no start or prompt in between. */
export async function enterWorktree({ folder, ruleFiles, cursor }: HookSession): Promise<void> {
  if (folder.worktree === undefined || ruleFiles.isTracked) return;
  await ruleFiles.inherit({ root: inMainCheckout(folder.root), isRooted: true });
  cursor.show(({ scope }) => scope.worktree?.[0] === folder.worktree);
}

/** A removed worktree's rules go with it. Its files that the main checkout has too are taken to have been merged. */
export async function forgetRemovedWorktrees({ folder, user, ledger, written }: HookSession): Promise<void> {
  const git = folder.isRooted ? findUpward(".git", folder.root) : undefined;
  if (!git || !existsSync(join(git, "objects"))) return;
  const linked = existsSync(join(git, "worktrees")) ? readdirSync(join(git, "worktrees")).map(worktreeName) : [];
  const present = [undefined, ...linked].map((worktree) => checkoutKey({ ...folder, worktree }));
  // Each worktree that was entered has a bookmark, and there are far fewer of those than of items.
  if ([...LAST_LOOKS.all(user).keys()].every((key) => present.includes(key))) return;
  const isOrphan = ({ scope, status }: Item): boolean => {
    const [name] = scope.worktree ?? [];
    return name !== undefined && !isAbsolute(name) && !["main", ...linked].includes(name) && !isWithdrawn(status);
  };
  const rules = user.items({ kind: "instruction" }).filter((rule) => isOrphan(rule) && rule.authority === "user");
  const files = user.items({ kind: "artifact", prefix: `${WRITTEN}@` }).filter(isOrphan);
  const orphans = [...files, ...rules, ...user.items({ prefix: `${LAST_RUN}@` }).filter(isOrphan)];
  if (orphans.length === 0) return;
  const merged = [...new Set(files.map(fileWritten))].filter((name) => !written.get(name));
  // As of their first writing, so that a rule which has changed since still lists them.
  const seen = files.reduce((least, { provenance }) => Math.min(least, provenance.seq), ledger.seq);
  if (merged.length > 0) await ledger.apply(written.again(merged), { seen });
  const keys = new Set(orphans.map(({ scope }) => checkoutKey({ ...folder, worktree: scope.worktree[0] })));
  await user.apply([
    ...orphans.map(({ id }): Command => ({ op: "retract", id, reason: "Its worktree was removed." })),
    ...[...keys].flatMap((key) => [LAST_LOOKS.set(null, key), CHECKOUTS.set(null, key), ...forgettingRuns(user, key)]),
  ]);
  if (rules.length > 0) await ledger.apply(rules.map(({ id }) => ({ op: "reviewed", id })));
}
