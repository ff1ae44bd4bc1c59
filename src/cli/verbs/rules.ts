import { type Command, Option } from "commander";
import { folderAt } from "../../coding/folder.js";
import { refuse } from "../../core/model/errors.js";
import { isInForce } from "../../core/model/item.js";
import { meets } from "../../core/model/scope.js";
import { quote } from "../../core/model/wording.js";
import { locate } from "../../core/platform/place.js";
import { safe } from "../../core/platform/terminal.js";
import type { Item, Ledger } from "../../index.js";
import { reading } from "../read.js";
import { showId } from "../show/text.js";
import { globalsOf, print, verb } from "../verb.js";
import { write } from "../write.js";

const inForce = (ledger: Ledger): Item[] => ledger.items({ kind: "instruction" }).filter(isInForce);

function originOf({ heard, scope, authority, provenance, proposals }: Item): string {
  if (proposals?.[0]) return `a change to it waits for you: reliance approve ${proposals[0]}`;
  if (scope.worktree && provenance.source) return `in ${provenance.source}`;
  const span = scope.session ? "for the latest session" : scope.conversation ? "for one chat" : "lasting";
  return `${heard ? "heard" : `stated by ${authority}`}, ${span}`;
}

async function list(command: Command, ledger: Ledger): Promise<void> {
  const [{ guarded, guardsOf }, { presentScope }] = await Promise.all([
    import("../../coding/project/guards.js"),
    import("../../coding/project/speaker.js"),
  ]);
  const folder = folderAt(locate(globalsOf(command).db));
  const scope = presentScope(ledger, folder);
  const rules = inForce(ledger)
    .filter((rule) => meets(rule.scope, scope))
    .map((rule) => {
      const guards = rule.authority === "agent" || rule.authority === "tool" ? [] : guardsOf(ledger, rule, folder);
      return {
        id: rule.id,
        text: rule.text,
        heard: rule.heard === true,
        origin: originOf(rule),
        asks: guarded(guards, 100),
      };
    });
  print(command, rules, () =>
    rules.length === 0
      ? ["There are no rules."]
      : rules.flatMap(({ id, text, origin, asks }) => [
          `${showId(id)}  (${safe(origin)})`,
          `  ${safe(text)}`,
          ...(asks ? [`  You are asked before the agent ${safe(asks)}.`] : []),
        ]),
  );
}

export function addRules(program: Command): void {
  const rules = verb(program, "rules", "list the rules in force and what each guards, or drop some", [
    "reliance rules",
    "reliance rules --drop naming",
    "reliance rules --drop-heard",
  ])
    .addOption(new Option("--drop <id>", "drop one rule").conflicts("dropHeard"))
    .option("--drop-heard", "drop every rule that was only heard, and that you have not confirmed");
  rules.action(async ({ drop, dropHeard }: { drop?: string; dropHeard?: boolean }) => {
    if (drop === undefined && !dropHeard) return reading(rules, (ledger) => list(rules, ledger));
    const { dropping } = await import("../../agent/findings/apply.js");
    const reason = "The user dropped it.";
    let dropped: Item[] = [];
    const work = (ledger: Ledger) => {
      dropped = inForce(ledger).filter(({ id, heard }) => (dropHeard ? heard : id === drop));
      if (drop !== undefined && dropped.length === 0)
        refuse("unknown-item", `No rule in force has the id ${quote(drop)}.`);
      // A rule that was only heard never was one, so nothing falls with it.
      return ledger.apply(
        dropped.flatMap(({ id, heard }) => (heard ? dropping(ledger, id, reason) : [{ op: "retract", id, reason }])),
      );
    };
    return write(rules, work, {
      says: () => `Dropped ${dropped.length === 1 ? showId(dropped[0].id) : `${dropped.length} rules`}`,
    });
  });
}
