// What is particular to a coding agent's project: its rules, and the summary for a pull request.
import { presentScope } from "../../coding/project/speaker.js";
import { refuse } from "../../core/model/errors.js";
import { meets } from "../../core/model/scope.js";
import { quote } from "../../core/model/wording.js";
import { safe } from "../../core/platform/terminal.js";
import type { Command, Item, Ledger } from "../../index.js";
import { lifetimeOf } from "../../inspector/present/lifetime.js";
import { markdownOf } from "../show/summary.js";
import { argument, count, showId } from "../show/text.js";
import { rulesInForce } from "../show/wording.js";
import type { Verb, VerbInput } from "../verb.js";

function originOf(rule: Item): string {
  if (rule.proposals?.[0]) return `a change to it waits for you: reliance approve ${argument(rule.proposals[0])}`;
  return `${rule.heard ? "heard" : `stated by ${rule.authority}`}, ${lifetimeOf(rule)}`;
}

async function list(ledger: Ledger, verb: Verb): Promise<void> {
  const { guardsInWords, guardsOf } = await import("../../coding/project/guards.js");
  const { folder } = verb;
  const scope = presentScope(ledger, folder);
  const binding = rulesInForce(ledger).filter((rule) => meets(rule.scope, scope));
  const rules = binding.map((rule) => {
    const guards = rule.authority === "agent" || rule.authority === "tool" ? [] : guardsOf(ledger, rule, folder);
    return {
      id: rule.id,
      text: rule.text,
      heard: rule.heard === true,
      origin: originOf(rule),
      asks: guardsInWords(guards, 100),
    };
  });
  const lines = rules.flatMap(({ id, text, origin, asks }) => [
    `${showId(id)}  (${safe(origin)})`,
    `  ${safe(text)}`,
    ...(asks ? [`  You are asked before the agent ${safe(asks)}.`] : []),
  ]);
  verb.print(rules, () => (rules.length > 0 ? lines : ["There are no rules."]));
}

async function dropOrList({ drop, dropHeard }: VerbInput, verb: Verb): Promise<void> {
  if (drop === undefined && !dropHeard) return verb.withLedger((ledger) => list(ledger, verb));
  if (drop !== undefined && dropHeard) verb.error("error: give --drop or --drop-heard, and not both");
  const { dropping } = await import("../../agent/findings/apply.js");
  const reason = "The user dropped it.";
  return verb.write(async (ledger) => {
    const dropped = rulesInForce(ledger).filter(({ id, heard }) => (dropHeard ? heard : id === drop));
    if (!dropHeard && dropped.length === 0) refuse("unknown-item", `No rule in force has the id ${quote(drop)}.`);
    // A rule that was only heard never was one, so nothing falls with it.
    const commands = dropped.flatMap(({ id, heard }): Command[] =>
      heard ? dropping(ledger, id, reason) : [{ op: "retract", id, reason }],
    );
    return [
      await ledger.apply(commands),
      `Dropped ${dropped.length === 1 ? showId(dropped[0].id) : count(dropped.length, "rule")}`,
    ];
  });
}

async function summarise(ledger: Ledger, { since }: VerbInput, { folder, location }: Verb) {
  const { lookOutside } = await import("../../coding/hooks/outside.js");
  await lookOutside(ledger, location);
  const { summaryOf } = await import("../../coding/project/summary.js");
  return summaryOf(ledger, folder, since);
}

export function addRules(program: Verb): void {
  program
    .verb("rules", "list the rules in force and what each guards, or drop some", "rules", "rules --drop naming")
    .option("--drop <id>", "drop one rule")
    .option("--drop-heard", "drop every rule that was only heard, and that you have not confirmed")
    .runs(dropOrList);
  program
    .verb("summary", "print Markdown for a pull request: rules, decisions, files, doubts", "summary --since main")
    .option("--since <ref>", "a git ref; start where this branch left it (default: the beginning)")
    .works(summarise, (_, summary) => markdownOf(summary), true);
}
