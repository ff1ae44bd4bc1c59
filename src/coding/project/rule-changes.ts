// Which rule on record each line of the rule files is, and what it takes to make the ledger say what the files do.
import { shortDigest } from "../../agent/names.js";
import { sharedTopics, topicsOf } from "../../agent/text/words.js";
import { groupBy } from "../../core/model/collections.js";
import { isWithdrawn } from "../../core/model/item.js";
import { defined } from "../../core/model/json.js";
import type { Command, Ledger } from "../../index.js";
import { checkoutKey, type Folder, scopeOf } from "../folder.js";
import { withoutMarkup } from "./markup.js";
import type { KnownLine, LastLook } from "./rule-files.js";
import { keyOfReach, reachOf, type StatedRule } from "./stated.js";

/** A command that makes one rule as its file has it. */
export type RuleChange = Command & { readonly id: string; readonly text?: string };

type EarlierLine = KnownLine & { readonly text: string };

/** The share of their words that two lines have in common, above which one is the other reworded. */
const LEAST_LIKENESS = 0.34;

/** For each line of a file, the earlier line that it is: the same words, else like ones, else the same place. */
function pairUp(before: readonly EarlierLine[], after: readonly StatedRule[]): Map<StatedRule, EarlierLine> {
  const [pairs, gone] = [new Map<StatedRule, EarlierLine>(), new Set(before)];
  const pair = (now: StatedRule, old: EarlierLine | undefined): void => {
    if (old && !pairs.has(now) && gone.delete(old)) pairs.set(now, old);
  };
  const byKey = new Map(before.map((line) => [line.key, line]));
  for (const now of after) pair(now, byKey.get(now.key));

  const lost = Array.from(gone, (old) => ({ old, topics: topicsOf(old.text) }));
  const likenesses = after.flatMap((now) => {
    const own = pairs.has(now) ? undefined : topicsOf(now.text);
    return lost.flatMap(({ old, topics }) => {
      const likeness = own ? (2 * sharedTopics(topics, own).length) / (topics.size + own.size) : 0;
      return likeness >= LEAST_LIKENESS ? { old, now, likeness } : [];
    });
  });
  for (const { old, now } of likenesses.sort((a, b) => b.likeness - a.likeness)) pair(now, old);

  const following = new Map(before.map((line, at) => [line, before[at + 1]]));
  for (const [at, now] of after.entries())
    pair(now, at === 0 ? before[0] : following.get(pairs.get(after[at - 1]) as EarlierLine));
  return pairs;
}

/** The command that makes the ledger say what a line does, unless it does already. */
function commandFor(ledger: Ledger, folder: Folder, id: string, now: StatedRule): RuleChange | undefined {
  const rule = ledger.get(id);
  const said = { id, text: now.text, force: now.force, source: now.files[0] };
  if (!rule) return { op: "record", kind: "instruction", scope: { ...scopeOf(folder), ...now.reach }, ...said };
  if (rule.text === now.text) return isWithdrawn(rule.status) ? { op: "confirm", id, source: said.source } : undefined;
  const isSame = withoutMarkup(rule.text) === withoutMarkup(now.text);
  return { op: "revise", ...said, ...(isSame && !isWithdrawn(rule.status) && { force: rule.force, material: false }) };
}

/** Gives each stated rule its id. `changes` has the ids whose lines are new, reworded or gone, each with any command that it needs. */
export function compareRules(
  ledger: Ledger,
  folder: Folder,
  last: LastLook | undefined,
  stated: readonly StatedRule[],
  pending: ReadonlyMap<string, RuleChange>,
) {
  const before = (last?.lines ?? []).map((line) => ({
    ...line,
    text: (pending.get(line.id)?.text ?? ledger.get(line.id)?.text) || "",
  }));
  const earlier = groupBy(before, keyOfReach);
  const paired = new Map(
    [...groupBy(stated, keyOfReach)].flatMap(([reach, now]) => [...pairUp(earlier.get(reach) ?? [], now)]),
  );
  const taken = new Set(Array.from(paired.values(), ({ id }) => id));
  const changes = new Map<string, RuleChange | undefined>();
  for (const { id } of before.filter(({ id }) => !taken.has(id))) {
    const isInForce = !isWithdrawn(ledger.get(id)?.status ?? "retracted");
    changes.set(id, isInForce ? { op: "retract", id, reason: "Its line was deleted." } : undefined);
  }

  const own = ledger.items({ kind: "instruction", scope: scopeOf(folder) }).filter(({ scope }) => scope.worktree);
  const byWords = groupBy(own, (rule) => keyOfReach({ reach: reachOf(rule) }) + rule.text);
  function freeIdFor(now: StatedRule): string {
    // A line that comes back, as with a branch, is the rule that it was.
    const former = byWords.get(keyOfReach(now) + now.text)?.find(({ id }) => !taken.has(id));
    for (let tries = 0; !former; tries++) {
      const id = `r-${shortDigest([now.text, `rule-files:${checkoutKey(folder)}`, tries], 6)}`;
      if (!taken.has(id) && !ledger.get(id)) return id;
    }
    return former.id;
  }
  const lines = stated.map((now): KnownLine => {
    const id = paired.get(now)?.id ?? freeIdFor(now);
    taken.add(id);
    if (paired.get(now)?.key !== now.key) changes.set(id, commandFor(ledger, folder, id, now));
    return defined({ id, key: now.key, files: now.files, reach: now.reach, isLate: now.isLate });
  });
  return { lines, changes };
}
