import { Argument } from "commander";
import { isWithdrawn } from "../../core/model/item.js";
import type { Ledger } from "../../index.js";
import { NOTES, OF_EFFECT } from "../flags.js";
import { balance, showFailedCalls, showRecheck, showResumption } from "../show/overview.js";
import { argument, showId } from "../show/text.js";
import { decimalNumber } from "../values.js";
import type { Verb } from "../verb.js";

const OUTCOMES = ["done", "failed", "in-doubt", "compensated"] as const;
const NOTHING_LEFT = "nothing is reopened, in doubt, stale, unread or to review";

/** "Every criterion is met" must not read as "the tests pass" where nobody has set one. */
async function showComplete(ledger: Ledger): Promise<string[]> {
  const verdict = ledger.items({ kind: "criterion" }).some(({ status }) => !isWithdrawn(status))
    ? `Complete: every criterion is met, and ${NOTHING_LEFT}.`
    : `Complete: ${NOTHING_LEFT}. No criterion is set, so none was checked.`;
  return [verdict, ...(await showFailedCalls(ledger))];
}

export function addWork(program: Verb): void {
  program
    .verb("resume", "look outside again, and hand the work over", "resume")
    .works((ledger) => ledger.resume(), showResumption);
  program
    .verb("recheck [ids...]", "run the probes of these items, or of all", "recheck", "recheck spec --no-material")
    .takes("material")
    .works((ledger, { ids, ...options }) => ledger.recheck(ids.length > 0 ? ids : undefined, options), showRecheck);
  program
    .verb(
      "reviewed [change]",
      "say that the work done before a change is still right",
      "reviewed naming",
      "reviewed --all",
    )
    .option("--all", "empty the review list, and answer for all that no model has read")
    .takes(...NOTES)
    .writes(async (ledger, { change, ...notes }, verb) => {
      // The program has an option `--all` too, and takes it first.
      if (!verb.globals.all === !change) verb.error("error: name the rule or the words that changed, or give --all");
      if (!change) return [await ledger.reviewed(undefined, notes), "Reviewed all the work"];
      const { reviewIn } = await import("../../coding/project/reviewing.js");
      return [await reviewIn(ledger, verb.folder, change, notes), `Reviewed the work under ${showId(change)}`];
    });
  program
    .verb("complete", "exit 1 unless the work is finished", "complete && git push")
    .works((ledger) => ledger.complete(), showComplete);

  program
    .verb("intend [id]", "begin an effect that you carry out yourself, then settle", "intend invoice --relies-on draft")
    .takes("id", ...OF_EFFECT, "compensates", ...NOTES)
    .runs((input, verb) => {
      const id = verb.required("id");
      return verb.write(
        async (ledger) => {
          const begun = await ledger.intend({ ...input, id, seen: verb.globals.seen });
          const next = `Afterwards: reliance settle ${argument(id)} done --fence ${begun.fence}`;
          return [begun, `Go ahead with ${showId(id)}: key ${begun.key}, fence ${begun.fence}`, next];
        },
        { create: true },
      );
    });
  program
    .verb("settle <id>", "say what became of an effect", `settle invoice done --result '{"number":1042}'`)
    .addArgument(new Argument("[phase]", "how it ended").choices(OUTCOMES))
    .choice("--phase <phase>", "the same as the argument", OUTCOMES)
    .takes("result", "error", "fence", ...NOTES)
    .writes(async (ledger, { id, ...fields }, verb) => {
      const phase = verb.required("phase") as (typeof OUTCOMES)[number];
      return [await ledger.settle(id, { ...fields, phase }), `Settled ${showId(id)} as ${phase}`];
    });

  for (const [op, value, does, example] of [
    ["budget", "limit", "set a cap", "usd 20"],
    ["spend", "amount", "charge a budget, or exit 1", "usd 0.25 && ./call-model"],
  ] as const) {
    const verb = program
      .verb(`${op} <name>`, does, `${op} ${example}`)
      .argument(`<${value}>`, "zero or more", decimalNumber);
    verb.takes(...NOTES).writes(
      async (ledger, { name, [value]: size, ...notes }) => {
        const repair = await ledger[op](name, size, notes);
        const budget = ledger.status().budgets.find((each) => each.name === name);
        return [repair, `${showId(name)}: ${budget ? balance(budget) : "nothing spent"}`];
      },
      { create: op === "budget" },
    );
  }
  program
    .verb("claim <id>", "take an item, so that no other worker does; --fence renews", "claim rollout --lease-ms 600000")
    .takes("leaseMs", "fence", ...NOTES)
    .writes(async (ledger, { id, ...options }) => {
      const claim = await ledger.claim(id, options);
      return [
        claim,
        `Claimed ${showId(id)} until ${claim.expiresAt}`,
        `Write, renew or release it with --fence ${claim.fence}`,
      ];
    });
  program
    .verb("release <id>", "give up a claim", "release rollout --fence 19")
    .takes("fence", ...NOTES)
    .writes(async (ledger, { id, ...notes }, verb) => {
      const fence = notes.fence ?? verb.error("error: required option '--fence <number>' not specified");
      return [await ledger.release(id, { ...notes, fence }), `Released ${showId(id)}`];
    });
}
