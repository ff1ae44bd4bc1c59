// The faults that mutate.mjs puts into a copy of the source.
import { readFileSync } from "node:fs";
import { join } from "node:path";

/** By the first words of a property: what goes wrong, in which file of src/core/, and the edit that does it. */
export const MUTATIONS = {
  "the engine's levels": [
    ["a cycle holds itself up", "engine/layer.ts", " && this.ceiling[set] < this.rank[node]", ""],
    ["what fell is never derived again", "engine/layer.ts", "at < fallen;", "at < 0;"],
    [
      "a doubtful set keeps a node valid",
      "engine/layer.ts",
      "this.levelOfSet(set) >= level",
      "this.levelOfSet(set) > 0",
    ],
    ["doubt outlasts the member that fell", "engine/layer.ts", "if (wasDoubtful) this.shaky[set]--;", ""],
    ["a rising member leaves ranks alone", "engine/layer.ts", "this.ceiling[set] = height", ""],
    ["a removed use leaves its neighbour misplaced", "engine/graph.ts", "this.useLink[hole] = this.useLink[last];", ""],
  ],
  "a long list": [["the bitmap is a word short", "engine/order.ts", "(size >> 5) + 1", "(size >> 5) - 1"]],
  "a repair reopens": [
    ["recall: revising reopens nothing", "state/link.ts", "records.versionNumber(node) === old.version", "true"],
    ["precision: any new version reopens", "state/view.ts", "pinned?.meaning !== present.meaning", "true"],
    ["precision: the dependent's scope is ignored", "state/view.ts", ", this.records.get(dependent).scope", ""],
    ["undoing brings nothing back", "rules/decide/revise.ts", "lastWith(content)?.meaning", "nothing"],
    ["seen is ignored", "rules/decide/selections.ts", "versionAt(node, seen)", "get(node)"],
    ["several sets are pinned afresh", "rules/decide/revise.ts", "old.length === 1", "old.length >= 1"],
    ["dependents may come first", "engine/order.ts", "graph.lastMember[nodes[at]] > nodes[at]", "false"],
    ["anyone may change anything", "rules/decide/context.ts", "!outranks(needed, actor.authority)", "true"],
    ["named items count as preserved", "rules/repair.ts", "!isNamed(node)", "true"],
    ["work that rests on a rule is reviewed", "rules/review.ts", " || resting.has(node)", ""],
    ["a new match reopens nothing", "state/breaches.ts", "isHarmless ? undefined : ADDED", "undefined"],
    [
      "a match that leaves the scope is missed",
      "state/breaches.ts",
      "selection.all, node)) return known",
      "selection.all, node)) return undefined",
    ],
    ["unless always holds", "state/breaches.ts", "isPresent(record) ? ADDED : undefined", "undefined"],
    [
      "a selection makes rings",
      "rules/decide/selections.ts",
      "dependent === undefined || !ancestry.restsOn(node, dependent)",
      "true",
    ],
    ["matches ignore seen", "rules/decide/selections.ts", "isOwnWriting ?", "true ?"],
    ["a match later in the transaction is missed", "rules/decide/selections.ts", "if (isNews)", "if (false)"],
    ["rerouted items are not judged again", "state/link.ts", "rerouted.push(node)", ""],
    ["a mark pins afresh", "rules/decide/revise.ts", "{ marksOnly, exactData", "{ exactData"],
    ["a model's work is never listed", "rules/review.ts", "if (lag) appendTo(lags, node, lag);", ""],
    ["a rule put back is not new", "rules/decide/new-rules.ts", " || !isPresent(old)", ""],
  ],
  "every item and the agenda": [
    ["everything is ready", "engine/order.ts", "fed[first] === 0", "true"],
    ["the greater authority is disputed too", "state/conflicts.ts", "outcome = PREVAILS", "outcome = DISPUTED"],
    ["a stale effect is never mended", "state/publish.ts", "at < mended.length", "at < 0"],
  ],
  "the conflicts": [
    ["scopes that do not overlap conflict", "model/rivalry.ts", "meets(a.scope, b.scope) &&", ""],
    ["a conflict outlasts its cause", "state/conflicts.ts", "involved.push([node, old]);", ""],
    [
      "only the one that names the other conflicts",
      "state/conflicts.ts",
      "...naming.filter((other) => ",
      "...naming.filter((other) => false && ",
    ],
  ],
  "a script gives": [
    ["an absence is not relied on", "work/steps/step-run.ts", "this.#note({ unless: id });\n    //", "//"],
    ["an inner step is not used", "work/derive.ts", "outer.pin(id, item.version)", ""],
    ["inputs are ignored", "model/reruns.ts", '["inputs", ', "["],
    ["code is ignored", "model/reruns.ts", " || hasCode", ""],
    ["a pinned item's words are ignored", "state/breaches.ts", "view.isCurrent(node, known, watcher)", "true"],
    ["a reused step's inner steps are swept", "work/steps/sweep.ts", "all.add(inner)", ""],
    ["any rule reruns a brief", "work/steps/step-run.ts", 'kind: "instruction", scope', 'kind: "instruction"'],
  ],
  "a script that is edited": [
    ["a helper's code is ignored", "work/closure/walk.ts", "{code.digest}@", "{0}@"],
    [
      "a counter is an input",
      "work/closure/calls.ts",
      'void this.#write(node.argument, () => ["tally"])',
      "void this.#write(node.argument, () => [])",
    ],
    ["a closed-over step is not used", "work/closure/contents.ts", "walk.items.add(nature.item);", ""],
  ],
  "why proves": [["a proof uses broken sets", "reads/explain.ts", "levelOfSet(set) === 2", "true"]],
  "why names": [["intact members are blamed", "reads/explain.ts", "levelOfCause(cause) <= support", "true"]],
  "whatIf says": [["a preview is kept", "rules/trial.ts", "if (events.length > 0) draft.undo();", ""]],
  "a refused transaction": [
    ["undoing forgets the old pins", "state/undo.ts", "new Map(pins)", "new Map()"],
    ["undoing keeps the refused version", "state/undo.ts", "view.records.lineage(node)?.cutBack(old);", ""],
  ],
  "a proposal changes": [
    ["approving pins afresh", "rules/decide/decide.ts", "seen, read: undefined, isApproved", "isApproved"],
  ],
  "after a rewind": [
    ["old pins do not come back", "rules/decide/rewind.ts", "past.pins(node)", "view.pins(node)"],
    ["old words get a new meaning", "rules/decide/rewind.ts", "return then.meaning;", "return now.version + 1;"],
    [
      "old selections are lost",
      "rules/evolve/versions.ts",
      "...state, ...repin(draft, node, event.supports, event.selections)",
      "...state, ...repin(draft, node, event.supports)",
    ],
    ["the user's words are taken back", "rules/decide/rewind.ts", "isSpeech && ", "false && "],
  ],
  "an agent's rewind": [
    ["a rewind clears anyone's dispute", "rules/decide/rewind.ts", "...only(now.disputes, next.disputes), ", ""],
  ],
  "replay equals": [
    ["replay skips events", "rules/evolve/evolve.ts", "of upcast(transaction)", "of upcast(transaction).slice(0, 3)"],
  ],
  "a ledger opened from a snapshot": [
    ["the indexes are not saved", "state/snapshot.ts", " view.indexes,", ""],
    ["earlier versions lose their meaning", "state/lineage.ts", "return { version, meaning,", "return { version,"],
  ],
};

/** A line for each edit that no longer fits the source, and so would break nothing or the wrong thing. */
export function misplaced() {
  const source = (path) => readFileSync(join(import.meta.dirname, "../src/core", path), "utf8");
  return Object.values(MUTATIONS)
    .flat()
    .filter(([, path, from]) => source(path).split(from).length !== 2)
    .map(([, path, from]) => `src/core/${path} must hold this exactly once: ${from}`);
}
