import { randomUUID } from "node:crypto";
import { outranks } from "../../model/authority.js";
import type { Checked } from "../../model/commands.js";
import { refuse } from "../../model/errors.js";
import type { Force, Kind } from "../../model/item.js";
import { defined, sameJson } from "../../model/json.js";
import { EVERYWHERE, isEverywhere, sameScope } from "../../model/scope.js";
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
    title,
    unverified: command.unverified || undefined,
    heard: command.heard || undefined,
    underRules: command.underRules ? context.seen : undefined,
    reason,
    source,
  } as const);
  context.emit(Object.assign(event, sets.length > 0 && pack(resolve(context, id, sets)), newMarks(command)));
}

/** Whether this is what was last recorded or put under the id, whatever has been corrected since. */
function isRepeat(context: Deciding, { node, record }: Target, command: WholeItem): boolean {
  const last = context.view.records.version(node, record.put ?? 1) ?? record;
  return (
    command.kind === record.kind &&
    !outranks(assertedAuthority(context, command, record.kind), record.authority) &&
    // What was redacted cannot be compared, and a script that runs again must not bring it back.
    ((record.redacted && last.text === "" && last.data === undefined) ||
      (last.text === (command.text ?? "") && sameJson(last.data, command.data))) &&
    last.force === forceOf(command) &&
    sameScope(last.scope, command.scope)
  );
}

/** A script that now names one more support means the item to fall with that too. The pins that it has are not renewed. */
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
  // Only a target that has changed shows that the work was done again.
  const isRedone = context.view.records.versionNumber(node) !== record.version;
  if (command.underRules && isRedone) amend(context, id, { underRules: true });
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
  } else {
    const found = target(context, id, command);
    const { swept, rewound } = found.record;
    if (swept) authorityAfter(context, found, {});
    if (swept || rewound) emit({ type: "revived", id });
    const item = target(context, id);
    if (!rewound && isRepeat(context, item, command)) {
      repeat(context, item, command);
      return;
    }
    if (item.record.kind !== kind) refuse("exists", `${quote(id)} exists, and its kind is ${item.record.kind}.`);
    if (!rewound && command.op === "record") {
      refuse("exists", `${quote(id)} exists and differs.`, "Use revise or put to change it.");
    }
    reviseItem(context, item, {
      ...command,
      ...(rewound && { supports: setsIn(command) ?? [], reliesOn: undefined, material: true }),
      text: command.text ?? "",
      force: forceOf(command),
      scope: command.scope ?? EVERYWHERE,
      fingerprint: reading.fingerprint,
      exactData: true,
      put: true,
    });
  }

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
