import { randomUUID } from "node:crypto";
import { outranks } from "../../model/authority.js";
import type { Checked } from "../../model/commands.js";
import { refuse } from "../../model/errors.js";
import { type Force, isErased, type Kind } from "../../model/item.js";
import { defined } from "../../model/json.js";
import { sameWords } from "../../model/rivalry.js";
import { EVERYWHERE, isEverywhere } from "../../model/scope.js";
import { quote } from "../../model/wording.js";
import {
  assertedAuthority,
  authorityAfter,
  type Common,
  type Deciding,
  notesOf,
  type Target,
  target,
} from "./context.js";
import { holdPut, isCorrection, lastPut, type Said } from "./corrections.js";
import { checkFields, newMarks } from "./marks.js";
import { asItIs, lackedBy, NO_MEMBERS, pack, resolve, setsIn, setsOf, withAnswered } from "./pins.js";
import { amend, reviseItem } from "./revise.js";
import { keepNotes, readSighting, repeatProbe } from "./sightings.js";
import { withdraw } from "./standing.js";

type WholeItem = Checked<"record" | "put">;

function forceOf({ kind, force }: WholeItem): Force | undefined {
  return kind === "instruction" ? (force ?? "must") : undefined;
}

export function checkKind(context: Deciding, id: string, kind: Kind, command: Common): void {
  if (kind !== "instruction" || assertedAuthority(context, command, kind) !== "tool") return;
  const advice = "Record it as an observation.";
  refuse("authority", `${quote(id)} has tool authority, so it cannot be an instruction.`, advice);
}

function check(context: Deciding, command: WholeItem, id: string): void {
  const { kind, text, data, probe, phase, input, result, error, reversibleUntil } = command as Checked<"record">;
  checkFields(context, id, kind, command);
  if (text === undefined && data === undefined && !probe) refuse("invalid", `${quote(id)} needs a text, or data.`);
  checkKind(context, id, kind, command);
  if (kind === "effect" || [phase, input, result, error, reversibleUntil].every((value) => value === undefined)) return;
  refuse("invalid", `${quote(id)} is not an effect, so it has no phase, input, result, error or reversibleUntil.`);
}

/** Records an item whose id is free. */
export function create(context: Deciding, id: string, command: WholeItem): void {
  const { kind, text = "", data, scope, answers, sighting, title, reason, source } = command;
  const sets = withAnswered(context, id, setsIn(command) ?? [], answers);
  const event = defined({
    type: "recorded",
    id,
    kind,
    text,
    data,
    force: forceOf(command),
    scope: scope && !isEverywhere(scope) ? scope : undefined,
    fingerprint: sighting?.outcome === "found" ? sighting.fingerprint : undefined,
    authority: assertedAuthority(context, command, kind),
    put: command.op === "put" || undefined,
    typed: (command.op === "put" && command.typed) || undefined,
    title,
    unverified: command.unverified || undefined,
    heard: command.heard || undefined,
    underRules: command.underRules ? context.seen : undefined,
    reason,
    source,
  } as const);
  context.emit(Object.assign(event, sets.length > 0 && pack(resolve(context, id, sets)), newMarks(command)));
}

function saidBy(command: WholeItem): Said {
  return { text: command.text ?? "", data: command.data, force: forceOf(command), scope: command.scope ?? EVERYWHERE };
}

/** Whether a command says again what the version `last` said, whatever has been corrected since. */
function isRepeat(context: Deciding, { record }: Target, last: Said, command: WholeItem): boolean {
  const said = saidBy(command);
  // What was redacted cannot be compared, and a script that runs again must not bring it back.
  const compared = isErased({ ...last, redacted: record.redacted }) ? { ...said, text: "", data: undefined } : said;
  return sameWords(last, compared) && !outranks(assertedAuthority(context, command, record.kind), record.authority);
}

/**
 * Adds the supports that a repeated put newly names. The item's other pins are not renewed, since nobody has checked
 * it.
 */
function repeatSupports(context: Deciding, { id, node, record }: Target, command: WholeItem): void {
  const { trimmed, redacted, accepted, effect, authority } = record;
  const named = setsIn(command) ?? [];
  if (command.op !== "put" || trimmed || redacted || accepted || effect) return;
  const stored = setsOf(context, node);
  const sets = stored.length > 0 ? stored : named.map(() => NO_MEMBERS);
  const added = sets.map((set, at) => lackedBy(set, named[at] ?? []));
  if (outranks(authority, context.actor.authority) || added.every((members) => members.length === 0)) return;
  const supports = sets.map((set, at) => [...asItIs(set), ...added[at]]);
  amend(context, id, { supports, authority: command.authority, ...notesOf(command) });
}

/** A repeat changes no words. It may still bring a probe, a support, a rival or a place in an order. */
function repeat(context: Deciding, item: Target, command: WholeItem): void {
  const { id, node, record } = item;
  const { about, contradicts, after, authority } = command;
  repeatProbe(context, item, command);
  const marks = newMarks({ about, contradicts, after }, record);
  if (!record.redacted && Object.keys(marks).length > 0)
    amend(context, id, { ...marks, authority, ...notesOf(command) });
  repeatSupports(context, target(context, id), command);
  // A model that writes a file again repeats the put. Only a new fingerprint shows that the work was really redone.
  const isRedone = context.view.records.versionNumber(node) !== record.version;
  if (command.underRules && isRedone) amend(context, id, { underRules: true });
}

/** Takes a command whose id is in use, and says whether it gave the item new words. */
function replace(context: Deciding, found: Target, command: WholeItem, fingerprint?: string): boolean {
  const { id, record } = found;
  const { swept, rewound, kind } = record;
  if (kind !== command.kind) refuse("exists", `${quote(id)} exists, and its kind is ${kind}.`);
  if (swept) authorityAfter(context, found, {});
  if (swept || rewound) context.emit({ type: "revived", id });
  const [item, said] = [target(context, id), saidBy(command)];
  const corrects = !rewound && command.op === "put" && isCorrection(context, item, command);
  const repeats = !rewound && isRepeat(context, item, corrects ? item.record : lastPut(context.view, item), command);
  if (command.op === "put" && !corrects && holdPut(context, item, command, repeats || rewound ? undefined : said)) {
    repeatProbe(context, item, command);
    return false;
  }
  if (repeats) {
    repeat(context, item, command);
    return false;
  }
  if (!rewound && command.op === "record") {
    refuse("exists", `${quote(id)} exists and differs.`, "Use revise or put to change it.");
  }
  const afresh = rewound && { supports: setsIn(command) ?? [], reliesOn: undefined, material: true };
  reviseItem(context, item, { ...command, ...afresh, ...said, fingerprint, exactData: true, put: !corrects });
  return true;
}

export function recordOrPut(context: Deciding, command: WholeItem): void {
  const { view, emit } = context;
  const { kind, id = `${kind}-${randomUUID().slice(-12)}`, sighting } = command;
  check(context, command, id);
  const reading = readSighting(view, id, sighting, command.probe);
  if (view.ids.find(id) === undefined) {
    create(context, id, command);
    const { phase = "done", input, result, error, reversibleUntil } = command as Checked<"record">;
    if (kind === "effect") emit({ type: "settled", id, phase, input, result, error, reversibleUntil });
  } else if (!replace(context, target(context, id, command), command, reading.fingerprint)) return;

  keepNotes(context, id, reading);
  if (sighting && sighting.outcome !== (view.recordOf(id)?.trouble ?? "found")) {
    const reason = sighting.outcome === "unreadable" ? sighting.reason : undefined;
    emit({ type: "probed", id, outcome: sighting.outcome, reason });
  }
  for (const old of command.supersedes ?? []) {
    if (old === id) refuse("invalid", `${quote(id)} cannot supersede itself.`, "Revise it instead.");
    withdraw(context, target(context, old), { ...notesOf(command), authority: command.authority }, id);
  }
}
