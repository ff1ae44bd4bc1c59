import { relative, resolve } from "node:path";
import { Option, type OptionValues } from "commander";
import { AUTHORITIES } from "../core/model/authority.js";
import { FORCES, KINDS } from "../core/model/item.js";
import { isWithin } from "../core/platform/location.js";
import { rootOf } from "../core/platform/place.js";
import { decimalNumber, jsonValue, pairs, wholeNumber } from "./values.js";
import type { Verb } from "./verb.js";

const scope = pairs<string[]>("region=EU,US", (values, earlier = []) => [
  ...earlier,
  ...values.split(",").map((each) => each.trim()),
]);
const selector = pairs("prefix=doc:", (value) => value);
const expiry = (time: string) => time !== "never" && time;

/** Each flag is the field of the same name in the library's commands and options. Third come its choices, or its parser. */
const FLAGS = {
  id: ["--id <id>", "the same as the argument"],
  kind: ["--kind <kind>", "what it is", KINDS],
  text: ["--text <text>", "what it says"],
  data: ["--data <json>", "what it holds", jsonValue],
  force: ["--force <force>", "how strongly an instruction binds", FORCES],
  scope: ["--scope <name=values>", "where it applies, as in region=EU,US (repeatable; {} is everywhere)", scope],
  reliesOn: ["--relies-on <ids...>", "the items that it needs, all together"],
  reliesOnAll: [
    "--relies-on-all <name=value>",
    "it needs all items of this kind, prefix or scope (repeatable)",
    selector,
  ],
  unless: ["--unless <ids...>", "it needs these items to be missing or withdrawn"],
  supports: ["--supports <json>", 'alternatives: [["a","b"],["c"]] is (a and b) or c', jsonValue],
  title: ["--title <title>", "a few words for lists and diagrams"],
  about: ["--about <subject>", "its subject: it conflicts with an item that says something else on it"],
  after: ["--after [ids...]", "the criteria and questions that are best met first (none clears the list)"],
  contradicts: ["--contradicts [ids...]", "the items that cannot be right if it is (none clears the list)"],
  unverified: ["--unverified", "hold it as doubtful until someone confirms it"],
  pinned: ["--pinned", "put it in every brief"],
  unpinned: ["--no-pinned", "stop putting it in every brief"],
  unabout: ["--no-about", "take its subject away"],
  supersedes: ["--supersedes <ids...>", "put these items out in its favour"],
  probe: ["--probe <probe>", "how to look at it again: file:PATH, tree:PATH, git:REF, env:NAME, a URL, or JSON"],
  expiresAt: ["--expires-at <time>", "when it stops holding, as in 2027-01-31T12:00:00Z, or never", expiry],
  answers: ["--answers <id>", "the criterion or question that it meets"],
  material: ["--no-material", "the change keeps the meaning, as a typo fix does, so nothing reopens"],
  phase: ["--phase <phase>", "how an effect ended (default: done)", ["done", "failed", "in-doubt"]],
  input: ["--input <json>", "what the effect is given", jsonValue],
  result: ["--result <json>", "what the effect returned", jsonValue],
  error: ["--error <text>", "what went wrong"],
  reversibleUntil: ["--reversible-until <time>", "until when the effect can be undone"],
  idempotent: ["--idempotent", "doing it twice is harmless, so it may run again while in doubt"],
  compensates: ["--compensates <id>", "the effect that this one undoes"],
  leaseMs: ["--lease-ms <ms>", "how long the lease lasts (default: 30000)", wholeNumber],
  cost: [
    "--cost <name=amount>",
    "charge a budget first, as in usd=0.02 (repeatable)",
    pairs("usd=0.02", decimalNumber),
  ],
  fence: ["--fence <number>", "the claim or attempt that this write is made under", wholeNumber],
  task: ["--task <text>", "what the receiver is asked to do"],
  for: ["--for <ids...>", "what the task is about"],
  budget: ["--budget <name=amount>", "hand over a share of a budget (repeatable)", pairs("usd=5", decimalNumber)],
  reason: ["--reason <text>", "why, for the history"],
  source: ["--source <source>", "the message, file, URL or run that it came from"],
  authority: ["--authority <authority>", "the authority to claim", AUTHORITIES],
  ifSeq: ["--if-seq <seq>", "refuse if the item was written after this position", wholeNumber],
  at: ["--at <seq>", "read the ledger as it was at this position", wholeNumber],
} as const;

export type Flag = keyof typeof FLAGS;

/** What every command takes. */
export const NOTES = ["reason", "source", "authority", "ifSeq"] as const;
export const GROUNDS = ["reliesOn", "reliesOnAll", "unless", "supports"] as const;
export const OF_EFFECT = [
  "text",
  "scope",
  ...GROUNDS,
  "input",
  "idempotent",
  "leaseMs",
  "cost",
  "reversibleUntil",
] as const;

export function optionFor(flag: Flag): Option {
  const [usage, description, values] = FLAGS[flag];
  const option = new Option(usage, description).conflicts(flag === "supports" ? GROUNDS.slice(0, -1) : []);
  if (typeof values === "function") return option.argParser(values as (value: string) => unknown);
  return values ? option.choices(values) : option;
}

function probeOf(given: string, verb: Verb): unknown {
  const [, type, target] = /^(\w+):(.+)$/s.exec(given) ?? [];
  if (type === "git") return { type, ref: target };
  if (type === "env") return { type, name: target };
  if (type === "http" || type === "https") return { type: "http", url: given };
  if (type === "file" || type === "tree") {
    // People type paths from where they stand, and the ledger keeps them from its root, so that a checkout can move.
    const root = rootOf(verb.location);
    return { type, path: isWithin(root, target) ? relative(root, target) || "." : resolve(target) };
  }
  try {
    return JSON.parse(given);
  } catch {
    return verb.error("error: --probe takes file:PATH, tree:PATH, git:REF, env:NAME, a URL, or a probe as JSON");
  }
}

/** Any name but `kind` and `prefix` is a dimension of the scope. */
function selectorOf({ kind, prefix, scope, ...dimensions }: Record<string, unknown>): object {
  const named = Object.entries(dimensions).map(([name, values]) => [name, String(values).split(",")]);
  return { kind, prefix, scope: named.length > 0 ? Object.fromEntries(named) : scope };
}

/** Turns the flags that have a spelling of their own into the library's fields. */
export function fieldsOfFlags({ reliesOnAll: all, unless = [], ...fields }: OptionValues, verb: Verb): OptionValues {
  const selections = [...(all ? [{ all: selectorOf(all) }] : []), ...unless.map((id: string) => ({ unless: id }))];
  if (selections.length > 0) fields.reliesOn = [...(fields.reliesOn ?? []), ...selections];
  for (const name of ["about", "expiresAt"]) if (fields[name] === false) fields[name] = null;
  for (const list of ["contradicts", "after"]) if (fields[list] === true) fields[list] = [];
  if (fields.probe !== undefined) fields.probe = probeOf(fields.probe, verb);
  if (fields.material) delete fields.material;
  return fields;
}
