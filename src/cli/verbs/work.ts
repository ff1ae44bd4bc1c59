import { Argument, type Command, Option } from "commander";
import { folderAt } from "../../coding/folder.js";
import { locate } from "../../core/platform/place.js";
import { argumentOrFlag, fieldsOf, NOTES, withFlags, writeOf } from "../flags.js";
import { balance, changedOutside, showResumption, showWarnings } from "../show/overview.js";
import { consequences } from "../show/repair.js";
import { argument, showId } from "../show/text.js";
import { amount } from "../values.js";
import { globalsOf, print, verb, withLedger } from "../verb.js";
import { write } from "../write.js";

const OUTCOMES = ["done", "failed", "in-doubt", "compensated"] as const;

function addResuming(program: Command): void {
  verb(program, "resume", "look outside again, and hand the work over", ["reliance resume"]).action(
    (_, command: Command) =>
      withLedger(command, async (ledger) => {
        const resumption = await ledger.resume();
        print(command, resumption, (most) => showResumption(ledger, resumption, most));
      }),
  );

  const recheck = verb(program, "recheck [ids...]", "run the probes of these items, or of all", [
    "reliance recheck",
    "reliance recheck spec --no-material",
  ]);
  withFlags(recheck, ["material"]).action((ids: string[]) =>
    withLedger(recheck, async (ledger) => {
      const repair = await ledger.recheck(ids.length > 0 ? ids : undefined, fieldsOf(recheck));
      const warnings = ledger.status().warnings.filter(({ id }) => ids.length === 0 || ids.includes(id));
      print(recheck, repair, (most) => [
        ...changedOutside(ledger, repair.changed, most),
        ...consequences(ledger, repair, most),
        ...showWarnings(warnings, most),
      ]);
    }),
  );

  const reviewed = verb(program, "reviewed [change]", "say that the work done before a change is still right", [
    "reliance reviewed naming",
    "reliance reviewed --all",
  ]).option("--all", "empty the review list, and answer for all that no model has read");
  withFlags(reviewed, NOTES).action(async (rule: string | undefined) => {
    // The program has an option of this name too, and takes it first.
    const { all } = globalsOf(reviewed);
    if (Boolean(all) === (rule !== undefined))
      reviewed.error("error: name the rule or the words that changed, or give --all");
    if (rule === undefined) {
      const { all: _, ...options } = writeOf(reviewed);
      return write(reviewed, (ledger) => ledger.reviewed(undefined, options), { says: () => "Reviewed all the work" });
    }
    const { reviewIn } = await import("../../coding/project/reviewing.js");
    const folder = folderAt(locate(globalsOf(reviewed).db));
    return write(reviewed, (ledger) => reviewIn(ledger, folder, rule, writeOf(reviewed)), {
      says: () => `Reviewed the work under ${showId(rule)}`,
    });
  });

  verb(program, "complete", "exit 1 unless the work is finished", ["reliance complete && git push"]).action(
    (_, command: Command) =>
      withLedger(command, async (ledger) =>
        print(command, await ledger.complete(), () => [
          "Complete: every criterion is met, and nothing is reopened, in doubt, stale, unread or to review.",
        ]),
      ),
  );
}

function addEffects(program: Command): void {
  const intend = verb(program, "intend [id]", "begin an effect that you carry out yourself, then settle", [
    'reliance intend invoice:acme --text "Send the invoice" --relies-on draft --lease-ms 600000',
  ]);
  withFlags(intend, [
    "id",
    "text",
    "scope",
    "reliesOn",
    "reliesOnAll",
    "unless",
    "supports",
    "input",
    "idempotent",
    "leaseMs",
    "cost",
  ]);
  withFlags(intend, ["reversibleUntil", ...NOTES])
    .option("--compensates <id>", "the effect that this one undoes")
    .action((given?: string) => {
      const id = argumentOrFlag(intend, "id", given);
      return write(intend, (ledger) => ledger.intend({ ...writeOf(intend), id }), {
        create: true,
        says: ({ key, fence }) => `Go ahead with ${showId(id)}: key ${key}, fence ${fence}`,
        next: ({ fence }) => `Afterwards: reliance settle ${argument(id)} done --fence ${fence}`,
      });
    });

  const settle = verb(program, "settle <id>", "say what became of an effect", [
    `reliance settle invoice:acme done --result '{"number":1042}'`,
    'reliance settle invoice:acme failed --error "It never reached the server."',
  ])
    .addArgument(new Argument("[phase]", "how it ended").choices(OUTCOMES))
    .addOption(new Option("--phase <phase>", "the same as the argument").choices(OUTCOMES));
  withFlags(settle, ["result", "error", "fence", ...NOTES]).action((id: string, given?: string) => {
    const phase = argumentOrFlag(settle, "phase", given) as (typeof OUTCOMES)[number];
    return write(settle, (ledger) => ledger.settle(id, { ...writeOf(settle), phase }), {
      says: () => `Settled ${showId(id)} as ${phase}`,
    });
  });
}

function addLimits(program: Command): void {
  for (const [op, value, does, example] of [
    ["budget", "<limit>", "set a cap", "usd 20"],
    ["spend", "<amount>", "charge a budget, or exit 1", "usd 0.25 && ./call-model"],
  ] as const) {
    const command = verb(program, `${op} <name>`, does, [`reliance ${op} ${example}`]);
    withFlags(command.argument(value, "zero or more", amount), NOTES).action((name: string, size: number) =>
      write(command, (ledger) => ledger[op](name, size, writeOf(command)), {
        create: op === "budget",
        says: (_, ledger) =>
          ledger
            .status()
            .budgets.flatMap((each) => (each.name === name ? `${showId(name)}: ${balance(each)}` : []))
            .join(""),
      }),
    );
  }

  const claim = verb(program, "claim <id>", "take an item, so that no other worker does", [
    "reliance claim rollout --lease-ms 600000",
    "reliance claim rollout --fence 19   # renews it",
  ]);
  withFlags(claim, ["leaseMs", "fence", ...NOTES]).action((id: string) =>
    write(claim, (ledger) => ledger.claim(id, writeOf(claim)), {
      says: ({ expiresAt }) => `Claimed ${showId(id)} until ${expiresAt}`,
      next: ({ fence }) => `Write, renew or release it with --fence ${fence}`,
    }),
  );

  const release = verb(program, "release <id>", "give up a claim", ["reliance release rollout --fence 19"]);
  withFlags(release, ["fence", ...NOTES], ["fence"]).action((id: string) =>
    write(release, (ledger) => ledger.release(id, writeOf(release)), { says: () => `Released ${showId(id)}` }),
  );
}

export function addWork(program: Command): void {
  addResuming(program);
  addEffects(program);
  addLimits(program);
}
