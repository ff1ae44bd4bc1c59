import * as z from "zod";
import { proposal } from "./commands.js";
import type { EventOf, LedgerEvent } from "./events.js";
import * as field from "./fields.js";
import { FORCES, KINDS, PHASES, STATUSES } from "./item.js";
import { probe } from "./probe.js";

// Events from outside are checked against this. It is large, so only an import loads it.

const { id, authority, actor, ordinal, seq, amount, pin } = field;
const text = z.string();
const flag = z.literal(true).optional();
const json = (name: string) => field.json(name).optional();

/** As `toISOString` writes it, which for the far future is more than `z.iso` takes. */
export const time = text.refine((value) => new Date(value).toJSON() === value, {
  error: 'expected a time such as "2027-01-31T12:00:00.000Z"',
});

const isStored = (value: unknown): boolean => {
  const { success, data } = field.scope.safeParse(value);
  return success && JSON.stringify(data) === JSON.stringify(value);
};
const scope = z.custom(isStored, { error: "expected a sorted list of strings for each dimension, in sorted order" });
// A set has no pins when its selections match nothing, or when all its members stayed with a slice's sender.
const supports = z.array(z.array(pin));
const selections = z.array(field.placedSelection(scope)).optional();
const contradicts = z.array(id).optional();
const stepInputs = {
  inputs: text.optional(),
  code: text.optional(),
  closure: text.optional(),
  names: z.record(text, text).optional(),
  awaited: z.array(text).optional(),
  left: z.record(text, text).optional(),
  schema: text.optional(),
  options: text.optional(),
  task: text.optional(),
};

const sighting = z.strictObject({
  outcome: z.enum(["found", "gone", "unreadable"]),
  fingerprint: text.optional(),
  reason: text.optional(),
});
const proposed = z
  .looseObject({ sighting: sighting.optional() })
  .transform(({ sighting: _, ...given }): unknown => given)
  .pipe(proposal);

const notes = { reason: text.optional(), source: text.optional() };
const item = { ...notes, id };
const named = { ...notes, name: id };
const content = {
  text: text.optional(),
  data: json("data"),
  force: z.enum(FORCES).optional(),
  scope: scope.optional(),
  fingerprint: text.optional(),
  answers: id.optional(),
  authority,
};
const marks = {
  unverified: flag,
  probe: probe.optional(),
  expiresAt: time.nullable().optional(),
  pinned: z.boolean().optional(),
  title: id.optional(),
  supports: supports.optional(),
  selections,
  about: id.nullable().optional(),
  contradicts,
  after: z.array(id).optional(),
  heard: z.boolean().optional(),
  underRules: seq.optional(),
  session: id.optional(),
  unread: z.boolean().optional(),
};
const versioned = { version: ordinal.optional(), meaning: ordinal.optional() };
const edges = z.strictObject({ came: z.array(id), went: z.array(id) }).optional();
const rivalries = z.array(z.strictObject({ id, from: seq, until: seq.optional() })).optional();
const attempt = { input: json("input"), reversibleUntil: time.optional(), compensates: id.optional() };
const kind = z.enum(KINDS);
const step = {
  ...stepInputs,
  unseen: z.array(text).optional(),
  changed: z.record(text, ordinal).optional(),
  nested: z.array(id).optional(),
  wanted: z.strictObject(stepInputs).optional(),
};
const provenance = z.strictObject({ ...notes, actor, time, seq });

/** The compiler sees to it that every field of every event is here. */
const FIELDS: { [Type in LedgerEvent["type"]]: Record<Exclude<keyof EventOf<Type>, "type">, z.ZodType> } = {
  recorded: { ...item, ...content, ...marks, kind, text, put: flag, rivalries },
  revised: { ...item, ...content, ...marks, ...versioned, edges, noData: flag, put: flag },
  reaffirmed: { ...item, authority, edges, moved: flag, supports: supports.optional(), selections },
  justified: { ...item, supports, selections },
  retracted: { ...item, authority, by: id.optional() },
  disputed: { ...item, authority },
  confirmed: { ...item, authority },
  probed: { ...item, ...versioned, outcome: sighting.shape.outcome, fingerprint: text.optional() },
  expired: item,
  intended: {
    ...item,
    ...attempt,
    fence: ordinal,
    doubt: flag,
    series: id.optional(),
    digest: text.optional(),
    required: flag,
  },
  replaced: { ...item, by: id.optional() },
  settled: {
    ...item,
    ...attempt,
    phase: z.enum(PHASES).exclude(["running"]),
    result: json("result"),
    error: text.optional(),
    awaitsResult: flag,
    secondHand: flag,
    series: id.optional(),
    digest: text.optional(),
  },
  accepted: {
    ...item,
    ...content,
    kind,
    text,
    supports,
    version: ordinal,
    meaning: ordinal,
    status: z.enum(STATUSES),
    links: supports,
    selections,
    about: id.optional(),
    contradicts,
    after: z.array(id).optional(),
    origin: text,
    saidAt: seq.optional(),
    disputes: z.array(z.strictObject({ authority, actor, reason: text.optional() })).optional(),
    phase: z.enum(PHASES).optional(),
    input: json("input"),
    result: json("result"),
    expiresAt: time.or(z.iso.datetime()).optional(),
    pinned: flag,
  },
  redacted: item,
  stepped: { ...item, ...step },
  swept: item,
  revived: item,
  reverted: {
    ...item,
    ...content,
    ...marks,
    ...versioned,
    to: seq,
    text,
    supports,
    put: ordinal.optional(),
    retraction: provenance.optional(),
    supersededBy: id.optional(),
    disputes: z.array(provenance.extend({ authority })).optional(),
    confined: flag,
    trouble: z.enum(["gone", "unreadable"]).optional(),
    expired: flag,
    step: z.strictObject(step).optional(),
    swept: flag,
    rewound: flag,
  },
  rewound: { ...item, to: seq },
  proposed: { ...named, commands: z.array(proposed), seen: seq, needs: authority, digest: text.optional() },
  approved: named,
  declined: named,
  withdrawn: named,
  erased: { ...named, reasonsAt: z.array(seq).optional() },
  budgeted: { ...named, limit: amount, authority },
  spent: { ...named, amount },
  leased: { ...named, fence: ordinal, untilMs: z.number(), step: flag },
  shortened: { ...named, untilMs: z.number() },
  released: named,
  finished: { ...named, error: text.optional(), answers: id.optional(), blocking: flag, scope: scope.optional() },
  awaited: { ...named, fence: ordinal, on: id },
  reviewed: { ...named, seq },
  triaged: { ...named, seq, session: id.optional(), upTo: id.optional() },
  reached: named,
  checked: { ...named, seq, behind: z.array(z.strictObject({ id, seq })).optional() },
  received: { ...named, seq, ticket: z.unknown() },
  merged: { ...named, seq },
  sighted: {
    ...named,
    warning: text.optional(),
    modes: flag,
    widened: z.strictObject({ version: ordinal, adopted: text.optional() }).optional(),
  },
  bookmarked: { ...named, value: field.json("value") },
};

const [first, ...rest] = Object.entries(FIELDS).map(([type, shape]) =>
  z.strictObject({ type: z.literal(type), ...shape }),
);

export const event = z.discriminatedUnion("type", [first, ...rest]);
