import { relative, resolve } from "node:path";
import { type Command, Option } from "commander";
import { AUTHORITIES } from "../core/model/authority.js";
import { FORCES, KINDS } from "../core/model/item.js";
import { isWithin } from "../core/platform/location.js";
import { locate, rootOf } from "../core/platform/place.js";
import { amount, json, pairs, wholeNumber } from "./values.js";
import { globalsOf } from "./verb.js";

const scope = pairs<string[]>("region=EU,US", (values, earlier = []) =>
  [earlier, values.split(",").map((value) => value.trim())].flat(),
);

const flag = (usage: string, description: string, parse?: (value: string, earlier: never) => unknown) => (): Option =>
  parse
    ? new Option(usage, description).argParser(parse as (value: string) => unknown)
    : new Option(usage, description);

const choice = (usage: string, description: string, choices: readonly string[]) => (): Option =>
  new Option(usage, description).choices(choices);

/** Each flag is the field of the same name in the library's commands and options. */
const FLAGS = {
  id: flag("--id <id>", "the same as the argument"),
  kind: choice("--kind <kind>", "what it is", KINDS),
  text: flag("--text <text>", "what it says"),
  data: flag("--data <json>", "what it holds", json),
  force: choice("--force <force>", "how strongly an instruction binds", FORCES),
  scope: flag("--scope <name=values>", "where it applies, as in region=EU,US (repeatable; {} is everywhere)", scope),
  reliesOn: () => new Option("--relies-on <ids...>", "the items that it needs, all together").conflicts("supports"),
  supports: flag("--supports <json>", 'alternatives: [["a","b"],["c"]] is (a and b) or c', json),
  reliesOnAll: () =>
    flag(
      "--relies-on-all <name=value>",
      "it needs all items with this kind, prefix or scope, and no others (repeatable)",
      pairs("prefix=doc:", (value) => value),
    )().conflicts("supports"),
  unless: () =>
    new Option("--unless <ids...>", "it needs these items to be missing or withdrawn").conflicts("supports"),
  title: flag("--title <title>", "a few words for lists and diagrams"),
  about: flag("--about <subject>", "its subject: it conflicts with an item that says something else on it"),
  unabout: flag("--no-about", "take its subject away"),
  after: flag("--after [ids...]", "the criteria and questions that are best met first (none clears the list)"),
  contradicts: flag("--contradicts [ids...]", "the items that cannot be right if it is (none clears the list)"),
  unverified: flag("--unverified", "hold it as doubtful until someone confirms it"),
  pinned: flag("--pinned", "put it in every brief"),
  unpinned: flag("--no-pinned", "stop putting it in every brief"),
  supersedes: flag("--supersedes <ids...>", "put these items out in its favour"),
  probe: flag("--probe <probe>", "how to look at it again: file:PATH, tree:PATH, git:REF, env:NAME, a URL, or JSON"),
  expiresAt: flag("--expires-at <time>", "when it stops holding, as in 2027-01-31T12:00:00Z, or never", (time) =>
    time === "never" ? false : time,
  ),
  answers: flag("--answers <id>", "the criterion or question that it meets"),
  material: flag("--no-material", "the change keeps the meaning, as a typo fix does, so nothing reopens"),
  input: flag("--input <json>", "what the effect is given", json),
  result: flag("--result <json>", "what the effect returned", json),
  error: flag("--error <text>", "what went wrong"),
  reversibleUntil: flag("--reversible-until <time>", "until when the effect can be undone"),
  idempotent: flag("--idempotent", "doing it twice is harmless, so it may run again while in doubt"),
  leaseMs: flag("--lease-ms <ms>", "how long the lease lasts (default: 30000)", wholeNumber),
  cost: flag("--cost <name=amount>", "charge a budget first, as in usd=0.02 (repeatable)", pairs("usd=0.02", amount)),
  budget: flag("--budget <name=amount>", "hand over a share of a budget (repeatable)", pairs("usd=5", amount)),
  fence: flag("--fence <number>", "the claim or attempt that this write is made under", wholeNumber),
  reason: flag("--reason <text>", "why, for the history"),
  source: flag("--source <source>", "the message, file, URL or run that it came from"),
  authority: choice("--authority <authority>", "the authority to claim", AUTHORITIES),
  ifSeq: flag("--if-seq <seq>", "refuse if the item was written after this position", wholeNumber),
  at: flag("--at <seq>", "read the ledger as it was at this position", wholeNumber),
};

export type Flag = keyof typeof FLAGS;

/** What every command takes. */
export const NOTES: readonly Flag[] = ["reason", "source", "authority", "ifSeq"];

export function withFlags(command: Command, flags: readonly Flag[], required: readonly Flag[] = []): Command {
  for (const name of flags) command.addOption(FLAGS[name]().makeOptionMandatory(required.includes(name)));
  return command;
}

/** People type paths from where they stand, and the ledger keeps them from its root, so that a checkout can move. */
function probeOf(command: Command, given: string): unknown {
  const fromRoot = (path: string): string => {
    const root = rootOf(locate(globalsOf(command).db));
    return isWithin(root, path) ? relative(root, path) || "." : resolve(path);
  };
  const [, type, target] = /^(\w+):(.+)$/s.exec(given) ?? [];
  if (type === "file" || type === "tree") return { type, path: fromRoot(target) };
  if (type === "git") return { type, ref: target };
  if (type === "env") return { type, name: target };
  if (type === "http" || type === "https") return { type: "http", url: given };
  try {
    return JSON.parse(given);
  } catch {
    return command.error("error: --probe takes file:PATH, tree:PATH, git:REF, env:NAME, a URL, or a probe as JSON");
  }
}

/** Any name but `kind` and `prefix` is a dimension of the scope. */
function selectorOf({ kind, prefix, scope, ...dimensions }: Record<string, unknown>): object {
  const named = Object.entries(dimensions).map(([name, values]) => [name, String(values).split(",")]);
  return { kind, prefix, scope: named.length > 0 ? Object.fromEntries(named) : scope };
}

/** A verb's flags as the library's fields. The library checks them, so they fit whatever it asks for. */
export function fieldsOf<Fields = Record<string, never>>(command: Command): Fields {
  const { probe, material, expiresAt, reliesOnAll: all, unless, ...fields } = command.opts();
  const selections = [
    ...(all ? [{ all: selectorOf(all) }] : []),
    ...(unless ?? []).map((id: string) => ({ unless: id })),
  ];
  if (selections.length > 0) fields.reliesOn = [...(fields.reliesOn ?? []), ...selections];
  if (fields.about === false) fields.about = null;
  for (const list of ["contradicts", "after"]) if (fields[list] === true) fields[list] = [];
  if (probe !== undefined) fields.probe = probeOf(command, probe);
  if (material === false) fields.material = false;
  if (expiresAt !== undefined) fields.expiresAt = expiresAt === false ? null : expiresAt;
  return fields as Fields;
}

/** The fields, with the position that `--seen` names. */
export function writeOf<Fields = Record<string, never>>(command: Command): Fields {
  return { ...fieldsOf<Fields>(command), seen: globalsOf(command).seen };
}

/** A value that may come as an argument or as the flag of its name. */
export function argumentOrFlag(command: Command, name: string, argument: string | undefined): string {
  const flagged: string | undefined = command.opts()[name];
  if (argument !== undefined && flagged !== undefined) command.error(`error: give the ${name} once`);
  return argument ?? flagged ?? command.error(`error: missing required argument '${name}'`);
}
