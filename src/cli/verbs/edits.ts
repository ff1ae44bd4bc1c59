import { type Command, Option } from "commander";
import type { Command as Change, Item } from "../../index.js";
import { argumentOrFlag, type Flag, fieldsOf, NOTES, withFlags } from "../flags.js";
import { argument, count, showId } from "../show/text.js";
import { standing } from "../show/wording.js";
import { globalsOf, verb } from "../verb.js";
import { write } from "../write.js";

const GROUNDS: readonly Flag[] = ["reliesOn", "reliesOnAll", "unless", "supports"];
const CONTENT: readonly Flag[] = [
  "text",
  "data",
  "force",
  "scope",
  ...GROUNDS,
  "unverified",
  "pinned",
  "expiresAt",
  "title",
  "about",
  "contradicts",
  "after",
];
const WHOLE: readonly Flag[] = ["id", "kind", ...CONTENT, "supersedes", "probe", "answers"];

interface Edit {
  readonly does: string;
  readonly did: string;
  readonly flags: readonly Flag[];
  readonly examples: readonly string[];
}

const EDITS = {
  record: {
    does: "add an item",
    did: "Recorded",
    flags: [...WHOLE, "input", "result", "error", "reversibleUntil"],
    examples: [
      'region --kind instruction --text "Ship to EU customers only."',
      'rollout --kind decision --text "Frankfurt first." --relies-on region',
      'report --kind artifact --text "All is well." --relies-on-all prefix=doc: --unless freeze',
      "spec --kind observation --probe file:docs/spec.md",
    ],
  },
  put: {
    does: "record an item, or revise it to exactly this",
    did: "Put",
    flags: [...WHOLE, "material"],
    examples: ['prompt --kind artifact --text "Classify this row."'],
  },
  revise: {
    does: "correct an item, and reopen what rested on it",
    did: "Revised",
    flags: [...CONTENT, "unpinned", "unabout", "material"],
    examples: ['region --text "US customers are in scope too."', 'rollout --text "Frankfurt, first." --no-material'],
  },
  reaffirm: {
    does: "say that you looked again, and it is still right",
    did: "Reaffirmed",
    flags: GROUNDS,
    examples: ["rollout", "rollout --relies-on region traffic"],
  },
  justify: {
    does: "add another way for an item to stand",
    did: "Justified",
    flags: GROUNDS,
    examples: ["database --relies-on team"],
  },
  retract: { does: "put an item out", did: "Retracted", flags: [], examples: ['traffic --reason "Wrong month."'] },
  dispute: {
    does: "cast doubt on an item",
    did: "Disputed",
    flags: [],
    examples: ['traffic --reason "The logs say otherwise."'],
  },
  confirm: { does: "clear doubt, or undo a retraction", did: "Confirmed", flags: [], examples: ["traffic"] },
} satisfies Record<string, Edit>;

type Op = keyof typeof EDITS;

/** These take several ids, as one transaction. */
const FOR_SEVERAL: readonly string[] = ["reaffirm", "retract", "dispute", "confirm"];

/** Adds a verb for each change to one item. `what-if` and `propose` take them too, so `submit` says what to do with it. */
export function addEditsTo(
  parent: Command,
  submit: (command: Command, changes: (Change & { op: Op })[]) => Promise<void>,
): void {
  const prefix = parent.parent ? `reliance ${parent.name()}` : "reliance";
  for (const [op, { does, flags, examples }] of Object.entries<Edit>(EDITS)) {
    const lines = examples.map((example) => `${prefix} ${op} ${example}`);
    const ids = flags.includes("id") ? "[id]" : FOR_SEVERAL.includes(op) ? "<ids...>" : "<id>";
    const command = verb(parent, `${op} ${ids}`, does, lines);
    if (op === "record") {
      command.addOption(
        new Option("--phase <phase>", "how an effect ended (default: done)").choices(["done", "failed", "in-doubt"]),
      );
    }
    withFlags(command, [...flags, ...NOTES, "fence"], ["kind"]).action((given?: string | string[]) => {
      const change = (named: object) => ({ op, ...named, ...fieldsOf<object>(command) }) as Change & { op: Op };
      if (Array.isArray(given))
        return submit(
          command,
          given.map((id) => change({ id })),
        );
      const isUnnamed = op === "record" && given === undefined;
      return submit(command, [change(isUnnamed ? {} : { id: argumentOrFlag(command, "id", given) })]);
    });
  }
}

/** `confirm` and `reaffirm` are easily taken for each other, and the wrong one does nothing. */
function stillWrong(item: Item | undefined): string[] {
  if (!item || item.status === "valid" || item.kind === "effect") return [];
  const id = argument(item.id);
  const cures: Partial<Record<Item["status"], string>> = {
    reopened: "reaffirm",
    disputed: "confirm",
    unverified: "confirm",
  };
  const [rival] = item.status === "disputed" ? (item.conflictsWith ?? []) : [];
  if (rival)
    return [`${showId(item.id)} is still disputed: it conflicts with ${showId(rival)}. Revise or retract one of them.`];
  const cure = cures[item.status];
  const advice = cure ? `If it is right as it stands: reliance ${cure} ${id}` : `To see why: reliance why ${id}`;
  return [`${showId(item.id)} is still ${standing(item)}. ${advice}`];
}

export function addEdits(program: Command): void {
  addEditsTo(program, (command, changes) => {
    const [change] = changes;
    const isCure = change.op === "confirm" || change.op === "reaffirm";
    return write(command, (ledger) => ledger.apply(changes, { seen: globalsOf(command).seen }), {
      create: change.op === "record" || change.op === "put",
      lists: "supersedes" in change || changes.length > 1,
      idle: (ledger) => (isCure ? changes.flatMap(({ id }) => stillWrong(ledger.get(id as string))) : []),
      says: ({ changed }, ledger) => {
        if (changes.length > 1) return `${EDITS[change.op].did} ${count(changed.length, "item")}`;
        // A generated id belongs to the newest item, and `changed` is in creation order.
        const item = ledger.get(change.id ?? changed.at(-1)?.id ?? "");
        if (!item) return EDITS[change.op].did;
        const state = change.op === "retract" ? "" : `: version ${item.version}, ${standing(item)}`;
        return `${EDITS[change.op].did} ${showId(item.id)}${state}`;
      },
    });
  });
}
