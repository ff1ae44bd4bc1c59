import { didYouMean, quote } from "../../core/model/wording.js";
import type { Command, Item, Ledger } from "../../index.js";
import { type Batch, naming, readBatch } from "../batch.js";
import { type Flag, GROUNDS, NOTES } from "../flags.js";
import { showReplaced } from "../show/proposal.js";
import { PREVIEWED, showRepair } from "../show/repair.js";
import { argument, count, showId } from "../show/text.js";
import { standing } from "../show/wording.js";
import type { Verb } from "../verb.js";

const MARKS = ["unverified", "pinned", "expiresAt", "title", "about", "contradicts", "after"] as const;
const CONTENT = ["text", "data", "force", "scope", ...GROUNDS, ...MARKS] as const;
const WHOLE = ["id", "kind", ...CONTENT, "supersedes", "probe", "answers"] as const;

/** The changes to an item. Those that take several ids make one transaction of them. */
const EDITS: Record<string, [does: string, did: string, flags: readonly Flag[], ...examples: string[]]> = {
  "record [id]": [
    "add an item",
    "Recorded",
    [...WHOLE, "phase", "input", "result", "error", "reversibleUntil"],
    'region --kind instruction --text "Ship to EU customers only."',
    'rollout --kind decision --text "Frankfurt first." --relies-on region',
    'report --kind artifact --text "All is well." --relies-on-all prefix=doc: --unless freeze',
    "spec --kind observation --probe file:docs/spec.md",
  ],
  "put [id]": [
    "record an item, or revise it to this",
    "Put",
    [...WHOLE, "material"],
    'tone --kind decision --text "Dry."',
  ],
  "revise <id>": [
    "correct an item, and reopen what rested on it",
    "Revised",
    [...CONTENT, "unpinned", "unabout", "material"],
    'region --text "US customers are in scope too."',
    'rollout --text "Frankfurt, first." --no-material',
  ],
  "reaffirm <ids...>": ["say that you looked again, and it is still right", "Reaffirmed", GROUNDS, "rollout"],
  "justify <id>": ["add another way for an item to stand", "Justified", GROUNDS, "database --relies-on team"],
  "retract <ids...>": ["put an item out", "Retracted", [], 'traffic --reason "Wrong month."'],
  "dispute <ids...>": ["cast doubt on an item", "Disputed", [], 'traffic --reason "The logs say otherwise."'],
  "confirm <ids...>": ["clear doubt, or undo a retraction", "Confirmed", [], "traffic"],
};

/** Adds a verb for each change to one item. `what-if` and `propose` take them too, so `submit` says what to do with it. */
function addEditsTo(parent: Verb, submit: (verb: Verb, batch: Batch, did: string) => Promise<void>): void {
  for (const [usage, [does, did, flags, ...examples]] of Object.entries(EDITS)) {
    const [op] = usage.split(" ");
    const lines = examples.map((example) => `${parent.parent ? `${parent.name()} ` : ""}${op} ${example}`);
    const verb = parent.verb(usage, does, ...lines).takes(...flags, ...NOTES, "fence");
    verb.options.find(({ long }) => long === "--kind")?.makeOptionMandatory();
    verb.runs(({ id = op === "put" ? verb.required("id") : undefined, ids = [id], ...fields }) => {
      return submit(
        verb,
        { commands: ids.map((id?: string) => ({ op, id, ...fields, ...(op === "put" && { typed: true }) })) },
        did,
      );
    });
  }
}

const CURES: Partial<Record<Item["status"], string>> = {
  reopened: "reaffirm",
  disputed: "confirm",
  unverified: "confirm",
};

/** `confirm` and `reaffirm` are easily taken for each other, and the wrong one does nothing. */
function stillWrong(item: Item | undefined): string[] {
  if (!item || item.status === "valid" || item.kind === "effect") return [];
  const [cure, id, rival] = [
    CURES[item.status],
    argument(item.id),
    item.status === "disputed" && item.conflictsWith?.[0],
  ];
  const advice = cure ? `If it is right as it stands: reliance ${cure} ${id}` : `To see why: reliance why ${id}`;
  const why = rival ? `: it conflicts with ${showId(rival)}. Revise or retract one of them.` : `. ${advice}`;
  return [`${showId(item.id)} is still ${standing(item)}${why}`];
}

const isHeldPut = (ledger: Ledger, name: string): boolean => ledger.status().blockers.some(({ id }) => id === name);

function edit(verb: Verb, { commands }: Batch, did: string): Promise<void> {
  const changes = commands as readonly (Command & { id: string })[];
  const [{ op, id }] = changes;
  return verb.write(
    async (ledger) => {
      const repair = await ledger.apply(commands, { seen: verb.globals.seen });
      if (changes.length > 1) return [repair, `${did} ${count(repair.changed.length, "item")}`];
      // A generated id belongs to the newest item, and `changed` is in creation order.
      const item = ledger.get(id ?? repair.changed.at(-1)?.id);
      const held = op === "put" && item?.proposals?.find((name) => isHeldPut(ledger, name));
      if (held) return [repair, `A put that would undo a correction waits for: reliance approve ${argument(held)}`];
      const state = item && op !== "retract" ? `: version ${item.version}, ${standing(item)}` : "";
      return [repair, item ? `${did} ${showId(item.id)}${state}` : did];
    },
    {
      create: op === "record" || op === "put",
      lists: "supersedes" in changes[0] || changes.length > 1,
      ifIdle: (ledger) =>
        op === "confirm" || op === "reaffirm" ? changes.flatMap(({ id }) => stillWrong(ledger.get(id))) : [],
    },
  );
}

function whatIf(verb: Verb, batch: Batch): Promise<void> {
  return verb.withLedger(async (ledger) => {
    const repair = await naming(batch, () => ledger.whatIf(batch.commands, { seen: verb.globals.seen }));
    const isIdle = repair.seq === ledger.seq;
    verb.print(repair, () => (isIdle ? ["That would change nothing."] : [PREVIEWED, ...showRepair(ledger, repair)]));
  });
}

/** `did` is there when a change is given as a verb of its own, whose reason is then the proposal's. */
function propose(verb: Verb, batch: Batch, did?: string): Promise<void> {
  const notes = did ? { reason: batch.commands[0].reason, ...verb.parent?.opts() } : verb.opts();
  return verb.write(async (ledger) => {
    const made = await naming(batch, () => ledger.propose(batch.commands, { ...notes, seen: verb.globals.seen }));
    const next = `Someone with the authority can apply it: reliance approve ${argument(made.id)}`;
    return [made, `Proposed as ${showId(made.id)}`, next];
  });
}

/** Lets a verb take a file of commands, or any of the changes to one item. */
function takeChanges(verb: Verb, submit: (verb: Verb, batch: Batch) => Promise<void>): void {
  addEditsTo(verb.usage("<file> | <command> ..."), submit);
  // Only now, or the verbs under it would inherit this.
  verb.allowExcessArguments().runs(async ({ file }) => {
    if (verb.args.length === 1) return submit(verb, await readBatch(file));
    // A misspelt command would otherwise be taken for a file.
    const names = verb.commands.map((each) => each.name());
    const hint = didYouMean(file, names) || ` It takes one file, or one of ${names.join(", ")}.`;
    verb.error(`error: ${verb.name()} has no command ${quote(file)}.${hint}`);
  });
}

export function addEdits(program: Verb): void {
  addEditsTo(program, edit);
  program
    .verb(
      "apply <file>",
      "apply JSON Lines or a JSON array of commands, all or nothing (- is standard input)",
      "apply -",
    )
    .runs(async ({ file }, verb) => {
      const batch = await readBatch(file);
      const heading = `Applied ${count(batch.commands.length, "command")}`;
      const options = { seen: verb.globals.seen };
      await verb.write(async (ledger) => [await naming(batch, () => ledger.apply(batch.commands, options)), heading], {
        create: true,
        lists: true,
      });
    });

  const trials = ["what-if retract traffic", 'what-if revise region --text "US too."', "what-if commands.jsonl"];
  takeChanges(program.verb("what-if <file>", "show what a change would do, and write nothing", ...trials), whatIf);
  const wishes = [
    '--as agent propose revise region --text "EU and UK." --reason "A UK deal."',
    "propose commands.jsonl",
  ];
  const proposing = program.verb("propose <file>", "ask for a change that you may not make yourself", ...wishes);
  proposing.enablePositionalOptions().option("--id <id>", "a name for the proposal");
  takeChanges(proposing.takes("reason", "source"), propose);

  for (const [op, does, did] of [
    ["approve", "apply a proposal", "Approved"],
    ["decline", "close a proposal without applying it", "Declined"],
  ] as const) {
    const verb = program.verb(`${op} <proposal>`, does, `${op} proposal-1c9e40b2`).takes(...NOTES);
    verb.writes(
      async (ledger, { proposal, ...notes }) => {
        const repair = await ledger[op](proposal, notes);
        return [repair, `${did} ${showId(proposal)}`, ...showReplaced(ledger, repair)];
      },
      { lists: true },
    );
  }
}
