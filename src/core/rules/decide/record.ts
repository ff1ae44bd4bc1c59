import { randomUUID } from "node:crypto";
import { outranks } from "../../model/authority.js";
import type { Checked } from "../../model/commands.js";
import { refuse } from "../../model/errors.js";
import type { Force, Kind } from "../../model/item.js";
import { sameJson } from "../../model/json.js";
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
import { checkOrder } from "./order.js";
import { asItIs, firstGrounds, lackedBy, setsIn, setsOf, withAnswered } from "./pins.js";
import { checkForce, checkHeard, checkRivals, reviseItem } from "./revise.js";
import { keepNotes, readSighting, repeatProbe } from "./sightings.js";
import { withdraw } from "./standing.js";

type Whole = Checked<"record" | "put">;

function forceOf({ kind, force }: Whole): Force | undefined {
  return kind === "instruction" ? (force ?? "must") : undefined;
}

export function checkKind(context: Deciding, id: string, kind: Kind, command: Common): void {
  if (kind === "instruction" && assertedAuthority(context, command, kind) === "tool") {
    refuse(
      "authority",
      `${quote(id)} has tool authority, so it cannot be an instruction.`,
      "Record it as an observation.",
    );
  }
}

function check(context: Deciding, command: Whole, id: string): void {
  const { kind, text, data, probe } = command;
  checkForce(id, kind, command.force);
  if (text === undefined && data === undefined && !probe) refuse("invalid", `${quote(id)} needs a text, or data.`);
  checkKind(context, id, kind, command);
  checkRivals(context, id, kind, command);
  checkHeard(id, kind, command.heard);
  checkOrder(context, id, kind, command.after);
  if (kind === "effect" && (probe || command.expiresAt || command.unverified)) {
    refuse("invalid", `${quote(id)} is an effect, which stands by its phase: it has no probe, expiry or "unverified".`);
  }
  if (kind !== "effect" && command.op === "record") {
    const { phase, input, result, error, reversibleUntil } = command;
    if ([phase, input, result, error, reversibleUntil].every((value) => value === undefined)) return;
    refuse("invalid", `${quote(id)} is not an effect, so it has no phase, input, result, error or reversibleUntil.`);
  }
}

/** Whether this is what was last recorded or put under the id, whatever has been corrected since. */
function isRepeat(context: Deciding, { node, record }: Target, command: Whole): boolean {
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

/** A repeat that declares a subject or a contradiction must not be passed over, or the conflict would go unseen. The same goes for an order. */
function repeatRivalry(context: Deciding, id: string, command: Whole): void {
  const item = target(context, id);
  const { record } = item;
  const { about = record.about, contradicts = record.contradicts, after = record.after, authority } = command;
  if (
    record.redacted ||
    sameJson(
      [about ?? null, contradicts ?? [], after ?? []],
      [record.about ?? null, record.contradicts ?? [], record.after ?? []],
    )
  )
    return;
  reviseItem(context, item, { about, contradicts, after, authority, marksOnly: true, ...notesOf(command) });
}

/** A script that now names one more support means the item to fall with that too. The pins that it has are not renewed. */
function repeatSupports(context: Deciding, id: string, command: Whole): void {
  const item = target(context, id);
  const { trimmed, redacted, accepted, effect, authority } = item.record;
  const named = setsIn(command) ?? [];
  if (command.op !== "put" || trimmed || redacted || accepted || effect || outranks(authority, context.actor.authority))
    return;
  const stored = setsOf(context, item.node);
  const sets = stored.length > 0 ? stored : named.map(() => ({ pins: [], selections: [] }));
  const added = sets.map((set, at) => lackedBy(set, named[at] ?? []));
  if (added.every((members) => members.length === 0)) return;
  const supports = sets.map((set, at) => [...asItIs(set), ...added[at]]);
  reviseItem(context, item, { supports, authority: command.authority, marksOnly: true, ...notesOf(command) });
}

function create(context: Deciding, command: Whole, id: string): void {
  const { kind, scope, answers, sighting } = command;
  const grounds = firstGrounds(context, id, withAnswered(context, id, setsIn(command) ?? [], answers));
  context.emit({
    type: "recorded",
    id,
    kind,
    text: command.text ?? "",
    data: command.data,
    force: forceOf(command),
    scope: scope && !isEverywhere(scope) ? scope : undefined,
    ...grounds,
    authority: assertedAuthority(context, command, kind),
    unverified: command.unverified || undefined,
    probe: command.probe,
    fingerprint: sighting?.outcome === "found" ? sighting.fingerprint : undefined,
    expiresAt: command.expiresAt,
    put: command.op === "put" || undefined,
    answers,
    pinned: command.pinned || undefined,
    title: command.title,
    heard: command.heard || undefined,
    underRules: command.underRules ? context.seen : undefined,
    session: command.session,
    unread: command.unread || undefined,
    about: command.about ?? undefined,
    contradicts: command.contradicts?.length ? command.contradicts : undefined,
    after: command.after?.length ? command.after : undefined,
    reason: command.reason,
    source: command.source,
  });
  if (kind !== "effect") return;
  const { phase = "done", input, result, error, reversibleUntil } = command as Checked<"record">;
  context.emit({ type: "settled", id, phase, input, result, error, reversibleUntil });
}

export function recordOrPut(context: Deciding, command: Whole): void {
  const { id = `${command.kind}-${randomUUID().slice(-12)}`, sighting } = command;
  check(context, command, id);
  const reading = readSighting(context.view, id, sighting, command.probe);
  if (context.view.ids.find(id) === undefined) create(context, command, id);
  else {
    const found = target(context, id, command);
    if (found.record.swept) {
      authorityAfter(context, found, {});
      context.emit({ type: "revived", id });
    }
    const item = target(context, id);
    const { rewound } = item.record;
    if (!rewound && isRepeat(context, item, command)) {
      repeatProbe(context, item, command);
      repeatRivalry(context, id, command);
      repeatSupports(context, id, command);
      // Only a target that has changed shows that the work was done again.
      if (command.underRules && context.view.records.get(item.node).version !== item.record.version) {
        reviseItem(context, target(context, id), { underRules: true, marksOnly: true });
      }
      return;
    }
    if (item.record.kind !== command.kind)
      refuse("exists", `${quote(id)} exists, and its kind is ${item.record.kind}.`);
    if (rewound) context.emit({ type: "revived", id });
    else if (command.op === "record")
      refuse("exists", `${quote(id)} exists and differs.`, "Use revise or put to change it.");
    reviseItem(context, target(context, id), {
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
  const { trouble } = context.view.records.get(context.view.node(id));
  if (sighting && sighting.outcome !== (trouble ?? "found")) {
    const reason = sighting.outcome === "unreadable" ? sighting.reason : undefined;
    context.emit({ type: "probed", id, outcome: sighting.outcome, reason });
  }
  for (const old of command.supersedes ?? []) {
    if (old === id) refuse("invalid", `${quote(id)} cannot supersede itself.`, "Revise it instead.");
    withdraw(context, target(context, old), { ...notesOf(command), authority: command.authority }, id);
  }
}
