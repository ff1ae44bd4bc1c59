import * as z from "zod";
import { lazily } from "./collections.js";
import { refuse } from "./errors.js";
import * as field from "./fields.js";
import { FORCES, PHASES, STATUSES } from "./item.js";
import { digest, frozen, type Json } from "./json.js";
import { parse } from "./parse.js";
import type { Scope } from "./scope.js";

/** Of slices and results alike. Older ones have only fewer fields. */
const FORMAT = 3;
const FORMATS = [1, 2, FORMAT] as const;

const sha256 = () => z.string().regex(/^[0-9a-f]{64}$/);
const flag = () => z.literal(true).optional();
const ids = () => z.array(field.id).readonly();
const json = (name: string) => (field.json(name) as z.ZodType<Json>).optional();
const scope = () =>
  field.scope.meta({
    type: "object",
    additionalProperties: { type: "array", items: { type: "string" }, minItems: 1 },
  }) as z.ZodType<Scope>;

const wording = () =>
  z.strictObject({
    version: field.ordinal,
    text: field.text,
    data: json("data"),
    force: z.enum(FORCES).optional(),
    scope: scope(),
    fingerprint: field.id.optional(),
  });

/** The fields that an item has in a slice and in a result alike. */
export const carried = lazily(() => ({
  id: field.id,
  kind: field.kind,
  status: z.enum(STATUSES),
  authority: field.authority,
  ...wording().shape,
  supports: z.array(z.array(field.pin()).readonly()).readonly(),
  selections: z.array(field.placedSelection(scope())).readonly().optional(),
  about: field.id.optional(),
  contradicts: ids().optional(),
  after: ids().optional(),
  disputes: z
    .array(z.strictObject({ actor: field.actor, authority: field.authority, reason: field.text.optional() }))
    .optional(),
  answers: field.id.optional(),
  pinned: flag(),
  expiresAt: z.iso.datetime().optional(),
  phase: z.enum(PHASES).optional(),
  input: json("input"),
  result: json("result"),
}));

/** What a slice was cut for. */
export const sliceRequest = z.lazy(() =>
  z.strictObject({
    task: field.text.default(""),
    for: ids().default([]),
    withdrawn: ids().optional().describe("Items of an earlier slice that no longer stand."),
    review: ids()
      .optional()
      .describe("Items that were made before something changed, and have not been looked at since."),
    scope: scope().default({}),
    session: field.id.optional().describe("The run or chat of the sender's that it was cut for."),
    budget: field.cost
      .meta({ type: "object", additionalProperties: { type: "number", minimum: 0 } })
      .default({})
      .describe("The share of each budget that the receiver may spend."),
  }),
);

/** Enough for the sender to cut the same slice again, and so to recognise it. */
const ticket = () =>
  z.strictObject({
    origin: field.id.describe("The identity of the sending ledger."),
    seq: field.seq.describe("The sender's position in history."),
    ...sliceRequest.unwrap().shape,
    digest: sha256().describe("SHA-256 of the slice without this field, as JSON with sorted keys and no white space."),
  });

export const sliceSchema = lazily(() => {
  const item = z.strictObject({
    ...carried(),
    meaning: field.ordinal.describe("Versions that mean the same have the same number."),
    grounds: z
      .array(z.array(field.id))
      .optional()
      .describe(
        "The sets that hold the item up, without the members left behind. Absent when that is all of supports.",
      ),
    delegate: field.id.optional().describe("The identity of the ledger that it was merged from, under the same id."),
    stale: flag(),
    conflictsWith: ids().optional(),
    saidAt: field.seq.optional().describe("Of an item in conflict: the sender's position when it came to say this."),
  });
  return z
    .strictObject({
      type: z.literal("reliance-slice"),
      format: z.literal(FORMATS),
      ...ticket().shape,
      items: z.array(item),
    })
    .meta({ title: "A reliance-graph slice" });
});

export const resultSchema = lazily(() => {
  const item = z.strictObject({
    ...carried(),
    /** Of the last event that named the item. */
    seq: field.seq,
    /** Of the last change in its meaning or scope. */
    changedAt: field.seq.optional(),
    /** Outdated versions that other items are still pinned to. */
    earlier: z.array(wording()).optional(),
    /** The `must`s that it was written under, where the last slice has them otherwise or not at all. */
    heeded: z.array(field.pin()).optional(),
    /** A newer slice has brought a `must` since the item was written. */
    review: flag(),
    unverified: flag(),
    /** A step that has yet to run with the inputs that it was last asked for with. */
    outdated: flag(),
    supersededBy: field.id.optional(),
  });
  return z.strictObject({
    type: z.literal("reliance-result"),
    format: z.literal(FORMATS),
    origin: field.id,
    seq: field.seq,
    ticket: ticket(),
    items: z.array(item),
    /** Doubts that the delegate raised about what it was given. */
    disputes: z.array(z.strictObject({ id: field.id, seq: field.seq, reason: field.text.optional() })),
    digest: sha256(),
  });
});

/** What a delegate is told, and bound by. It is plain JSON. */
export type Slice = z.output<ReturnType<typeof sliceSchema>>;
/** A delegate's work, for `merge`. It is plain JSON. */
export type SliceResult = z.output<ReturnType<typeof resultSchema>>;
export type CarriedItem = Slice["items"][number];
export type ReturnedItem = SliceResult["items"][number];
export type SliceRequest = z.output<typeof sliceRequest>;
export type Ticket = SliceResult["ticket"];
export type CarriedWording = z.output<ReturnType<typeof wording>>;

export function sealed<Type extends string, Body>(type: Type, body: Body, format: Slice["format"] = FORMAT) {
  const whole = { type, format, ...body };
  return frozen({ ...whole, digest: digest(whole) });
}

function mistakeIn(input: unknown): string | undefined {
  if (typeof input === "string") return "it is a string. Parse the JSON first";
  if (input instanceof Promise) return "it is a promise. Await it first";
  const { type } = Object(input);
  if (type === "reliance-slice") return "it is a slice, which the delegate accepts";
  return type === "reliance-result" ? "it is a result, which the slice's sender merges" : undefined;
}

/** Checks all but the digest, so that a caller can name a more particular fault first. */
export function parseShape<Schema extends ReturnType<typeof sliceSchema | typeof resultSchema>>(
  schema: Schema,
  input: unknown,
  noun: string,
): z.output<Schema> {
  const { type, format } = Object(input);
  if (type !== schema.shape.type.value)
    refuse("invalid", `This is not a ${noun}: ${mistakeIn(input) ?? `its type is not "${schema.shape.type.value}"`}.`);
  if (typeof format === "number" && format > FORMAT) {
    const problem = `This ${noun} is in the newer format ${format}, and this release reads up to format ${FORMAT}.`;
    refuse("invalid", problem, "Upgrade reliance-graph.");
  }
  return parse(schema, input, `the ${noun}`) as z.output<Schema>;
}

export function checkSeal({ digest: seal, ...body }: Slice | SliceResult, noun: string): void {
  if (digest(body) !== seal)
    refuse("invalid", `This ${noun} is damaged: it does not match its digest.`, "Ask for it again.");
  const ids = new Set(body.items.map(({ id }) => id));
  const fits = ({ kind, force, phase, supports, selections = [] }: (typeof body.items)[number]): boolean =>
    selections.every(({ set }) => set < Math.max(1, supports.length)) &&
    (kind === "instruction") === (force !== undefined) &&
    (kind === "effect") === (phase !== undefined);
  if (ids.size < body.items.length || !body.items.every(fits)) {
    refuse("invalid", `No ledger wrote this ${noun}: an id is there twice, or an item does not fit its kind.`);
  }
}

export function parseSlice(input: unknown): Slice {
  const parsed = parseShape(sliceSchema(), input, "slice");
  checkSeal(parsed, "slice");
  return parsed;
}
