import * as z from "zod";
import { getOrMake, lazily } from "./collections.js";
import * as field from "./fields.js";
import { FORCES } from "./item.js";
import { probe, type Sighting } from "./probe.js";

const common = lazily(() => ({
  reason: field.text.optional(),
  source: field.text.optional(),
  authority: field.authority.optional(),
  /** Refuse with `conflict` if an event after this position named the item, or for an effect an identical one of its session. */
  ifSeq: field.seq.optional(),
}));
const onItem = lazily(() => ({
  ...common(),
  id: field.id,
  /** The claim that this write is made under. Refuse with `lease` if it has lapsed. */
  fence: field.ordinal.optional(),
}));
const content = lazily(() => ({
  text: field.text.optional(),
  data: field.json("data").optional(),
  force: z.enum(FORCES).optional(),
  scope: field.scope.optional(),
  /** Hold the item as doubtful until someone confirms it. */
  unverified: z.boolean().optional(),
  pinned: z.boolean().optional(),
  /** A few words for lists and diagrams. It is not content, and makes no version. */
  title: field.id.optional(),
  /** A subject key. Standing items that differ on one subject, where their scopes overlap, conflict. */
  about: field.id.nullable().optional(),
  /** Items that cannot be right if this one is. */
  contradicts: z.array(field.id).readonly().optional(),
  /** The criteria and questions that are best met before this one. It suggests, and refuses nothing. */
  after: z.array(field.id).readonly().optional(),
  /** A rule that was picked out of the user's words, and that the user has not confirmed. */
  heard: z.boolean().optional(),
  /** Work that was done under the rules in force, and its session's observations. A change of one lists it for review. */
  underRules: z.boolean().optional(),
  /** The chat, run or coding session in which it was said, seen or made. */
  session: field.id.optional(),
  /** No model has read it yet. That holds up `complete`. */
  unread: z.boolean().optional(),
}));
const grounds = lazily(() => ({ supports: field.supports().optional(), reliesOn: field.reliesOn().optional() }));
const outcome = lazily(() => ({ result: field.json("result").optional(), error: field.text.optional() }));
const attempt = lazily(() => ({ input: field.json("input").optional(), reversibleUntil: field.instant().optional() }));
const material = z.boolean().optional();
const whole = lazily(() => ({
  ...onItem(),
  ...content(),
  ...grounds(),
  kind: field.kind,
  supersedes: z.array(field.id).readonly().optional(),
  probe: probe.optional(),
  expiresAt: field.instant().optional(),
  answers: field.id.optional(),
}));

const PROPOSABLE = {
  record: () => ({
    ...whole(),
    ...attempt(),
    ...outcome(),
    id: field.id.optional(),
    /** For an effect that has been attempted already. The default is `done`. */
    phase: z.enum(["done", "failed", "in-doubt"]).optional(),
  }),
  put: () => ({
    ...whole(),
    material,
    /** It was typed at a command line. Over what a program has put, it is a correction, as a `revise` is. */
    typed: z.boolean().optional(),
  }),
  revise: () => ({
    ...onItem(),
    ...content(),
    ...grounds(),
    material,
    expiresAt: field.instant().nullable().optional(),
    /** Takes the item's data away. `data: null` would be data too, and so another meaning. */
    noData: z.boolean().optional(),
  }),
  reaffirm: () => ({ ...onItem(), ...grounds() }),
  justify: () => ({ ...onItem(), ...grounds() }),
  retract: onItem,
  dispute: onItem,
  confirm: onItem,
  /** With no id it empties the review list, and a user's also clears what is unread. */
  reviewed: () => ({ ...common(), id: field.id.optional() }),
  settle: () => ({ ...onItem(), ...outcome(), phase: z.enum(["done", "failed", "in-doubt", "compensated"]) }),
  budget: () => ({ ...common(), name: field.id, limit: field.amount }),
  /** What an effect with `approval` proposes: that it may run, with this input and on these supports. */
  allow: () => ({
    ...common(),
    ...grounds(),
    id: field.id,
    series: field.series.optional(),
    text: content().text,
    input: attempt().input,
  }),
};

/** A command that can be proposed. */
export function proposal(): z.ZodType<Proposed, z.input<SchemaOf<typeof PROPOSABLE>>> {
  const [first, ...rest] = Object.keys(PROPOSABLE).map((op) => schemaOf(op) as z.ZodObject);
  return z.discriminatedUnion("op", [first, ...rest]) as never;
}

const FIELDS = {
  ...PROPOSABLE,
  intend: () => ({
    ...common(),
    ...grounds(),
    ...attempt(),
    id: field.id,
    text: content().text,
    title: content().title,
    underRules: content().underRules,
    session: content().session,
    unread: content().unread,
    scope: content().scope,
    leaseMs: field.leaseMs.optional(),
    cost: field.cost.optional(),
    /** Doing it twice is harmless, so it may begin again while in doubt. */
    idempotent: z.boolean().optional(),
    compensates: field.id.optional(),
  }),
  /** Adds inferred members to each of an item's sets, or drops some. It leaves declared members, and all else, alone. */
  infer: () => ({
    ...common(),
    id: field.id,
    add: z
      .array(
        z.union([
          z.strictObject({ id: field.id, version: field.ordinal.optional(), inferred: field.inference() }),
          z.strictObject({ unless: field.id, inferred: field.inference() }),
        ]),
      )
      .readonly()
      .optional(),
    drop: z.array(field.id).readonly().optional(),
  }),
  /** A session's work, up to the item `upTo`, has been looked at under `id`. With no `upTo`, a new rule lists that work. */
  triage: () => ({ ...common(), id: field.id, session: content().session, upTo: field.id.optional() }),
  spend: () => ({ ...common(), name: field.id, amount: field.amount }),
  bookmark: () => ({ ...common(), name: field.id, value: field.json("value") }),
  claim: () => ({ ...onItem(), leaseMs: field.leaseMs.optional() }),
  release: () => ({ ...onItem(), fence: field.ordinal }),
  propose: () => ({ ...common(), id: field.id.optional(), commands: z.array(proposal()).min(1).readonly() }),
  approve: () => ({ ...common(), id: field.id }),
  decline: () => ({ ...common(), id: field.id }),
};

type SchemaOf<Shapes extends Record<string, () => z.ZodRawShape>> = {
  [Op in keyof Shapes & string]: z.ZodObject<{ op: z.ZodLiteral<Op> } & ReturnType<Shapes[Op]>, z.core.$strict>;
}[keyof Shapes & string];

export const OPS = Object.keys(FIELDS);
const schemas = new Map<string, z.ZodObject>();

/** The schema of the commands with this `op`, if it is one. Each is built on first use. */
export function schemaOf(op: string): z.ZodObject | undefined {
  if (!schemas.has(op) && !OPS.includes(op)) return undefined;
  return getOrMake(schemas, op, () => z.strictObject({ op: z.literal(op), ...FIELDS[op as Command["op"]]() }));
}

/** One change, as `apply`, `reliance apply` and the MCP tools take it. */
export type Command = z.input<SchemaOf<typeof FIELDS>>;

/** The fields of one command, without its `op` and whatever else the caller passes apart. */
export type Fields<Op extends Command["op"], Apart extends string = never> = Omit<
  Extract<Command, { op: Op }>,
  "op" | Apart
>;

export type Recording = Extract<Command, { op: "record" }>;

/** A command that passed its schema. `sighting` is the first look of its probe, taken before the lock. */
export type Checked<Op extends Command["op"] = Command["op"]> = Extract<
  z.output<SchemaOf<typeof FIELDS>>,
  { op: Op }
> & {
  sighting?: Sighting;
};

export type Proposed = z.output<SchemaOf<typeof PROPOSABLE>>;

/** An item that something relies on: its id, or the item as it was read. */
export type Member = z.input<ReturnType<typeof field.members>[number]>;

/** A member of a support set as a command gives it: an item, or a selection. */
export type Support = z.input<ReturnType<typeof field.reliesOn>>[number];
