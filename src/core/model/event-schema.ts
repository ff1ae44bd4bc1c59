import * as z from "zod";
import { type Proposed, proposal } from "./commands.js";
import * as field from "./fields.js";
import { FORCES, PHASES } from "./item.js";
import { probe } from "./probe.js";
import type { Scope } from "./scope.js";
import { carried, type Ticket } from "./slice.js";

/** As `toISOString` writes it, which for the far future is more than `z.iso` takes. */
export const time = z.string().refine((value) => new Date(value).toJSON() === value, {
  error: 'expected a time such as "2027-01-31T12:00:00.000Z"',
});

function isStoredScope(value: unknown): boolean {
  const { success, data } = field.scope.safeParse(value);
  return success && JSON.stringify(data) === JSON.stringify(value);
}

/** The fields of each type of event. The types in `events.ts` follow from these. */
export function eventShapes() {
  const { id, authority, actor, ordinal, seq, amount, kind } = field;
  const text = z.string();
  const flag = z.literal(true).optional();
  const list = <Element extends z.ZodType>(element: Element) => z.array(element).readonly();
  const byName = <Value extends z.ZodType>(value: Value) => z.record(text, value).readonly().optional();
  const json = (name: string) => field.json(name).optional();
  const scope = z.custom<Scope>(isStoredScope, {
    error: "expected a sorted list of strings for each dimension, in sorted order",
  });

  const notes = { reason: text.optional(), source: text.optional() };
  const item = { ...notes, id };
  const named = { ...notes, name: id };
  const provenance = z.strictObject({ ...notes, actor, time, seq });
  // A set has no pins when its selections match nothing, or when all its members stayed with a slice's sender.
  const supports = list(list(field.pin()));
  /** Where an event has `supports`, its `selections` are those of these sets. */
  const grounds = { supports: supports.optional(), selections: list(field.placedSelection(scope)).optional() };
  /** Both are present when the event makes a new version. */
  const versioned = { version: ordinal.optional(), meaning: ordinal.optional() };
  /** `null`, `false` and an empty list each take a field away. */
  const described = {
    ...item,
    ...grounds,
    authority,
    text: text.optional(),
    data: json("data"),
    force: z.enum(FORCES).optional(),
    scope: scope.optional(),
    fingerprint: text.optional(),
    answers: id.optional(),
    contradicts: list(id).optional(),
    after: list(id).optional(),
    unverified: flag,
    probe: probe.optional(),
    expiresAt: time.nullable().optional(),
    pinned: z.boolean().optional(),
    title: id.optional(),
    about: id.nullable().optional(),
    heard: z.boolean().optional(),
    /** The position up to which the work's maker had seen the rules, and its session. */
    underRules: seq.optional(),
    session: id.optional(),
    unread: z.boolean().optional(),
    /** The last put was typed at a command line, and not made by a program. */
    typed: z.boolean().optional(),
    /** From an older format, where a step's result could come without a `stepped` event. */
    derived: flag,
  };
  /**
   * The supports that came and went, for whoever reads history. An edit of supports always has it, and a reaffirming
   * does not.
   */
  const edges = z.strictObject({ came: list(id), went: list(id) }).optional();
  /** `settled` repeats `series` and `digest`, so that a salvage which has lost `intended` still knows what was sent. */
  const attempt = {
    ...item,
    input: json("input"),
    reversibleUntil: time.optional(),
    compensates: id.optional(),
    series: id.optional(),
    digest: text.optional(),
  };
  const stepInputs = {
    inputs: text.optional(),
    /**
     * Digests of a step's parts. This one is of its code's tokens, or of its source text if `closure` is absent (format
     * 2).
     */
    code: text.optional(),
    /** Of all that it closes over. Present whenever its code is tracked. */
    closure: text.optional(),
    /** For each name that it closes over. These only say what changed. */
    names: byName(text),
    /** For each promise that it closes over, of what that gave. Empty for one that has not settled. */
    awaited: list(text).optional(),
    /**
     * For each variable that the step leaves a result in: a digest of the value before the run, and then of the value
     * after it.
     */
    left: byName(text),
    /** For each file that it was heard to read and its code does not name: how it was read, and then its path. */
    files: byName(text),
    /** Of the step's schema, if that changed the result, as by filling in a default. */
    schema: text.optional(),
    /** Its `scope`, `about` and `answers`. */
    options: text.optional(),
    /** The task that its brief gave, in a ledger that has accepted a slice. */
    task: text.optional(),
  };
  const step = {
    ...stepInputs,
    /** The steps that it awaited. */
    nested: list(id).optional(),
    /** The names that the step closes over and that do not count, such as a client. */
    unseen: list(text).optional(),
    /** What had changed when it last ran, and for how many runs in a row. */
    changed: byName(ordinal),
    /** The step has since been asked for with these inputs, and is reopened until it runs with them. */
    wanted: z.strictObject(stepInputs).optional(),
  };
  const outcome = z.enum(["found", "gone", "unreadable"]);
  const proposed: z.ZodType<Proposed> = z
    .looseObject({
      sighting: z.strictObject({ outcome, fingerprint: text.optional(), reason: notes.reason }).optional(),
    })
    .transform(({ sighting: _, ...given }): unknown => given)
    .pipe(proposal());

  return {
    recorded: {
      ...described,
      kind,
      text,
      put: flag,
      /** What an older format could only hint at: the run that it was part of, or "unnamed" for some other session. */
      formerSession: text.optional(),
      rivalries: list(z.strictObject({ id, from: seq, until: seq.optional() })).optional(),
    },
    /** It holds only the fields that changed. */
    revised: { ...described, ...versioned, edges, noData: flag, put: flag },
    /** `moved` says that an effect followed its steps, and that nobody looked at it. */
    reaffirmed: { ...item, ...grounds, authority, edges, moved: flag },
    justified: { ...item, ...grounds, supports },
    retracted: { ...item, authority, by: id.optional() },
    disputed: { ...item, authority },
    /** Clears a retraction, `unverified`, and the disputes raised at or below `authority`. */
    confirmed: { ...item, authority },
    probed: { ...item, ...versioned, outcome, fingerprint: text.optional() },
    expired: item,
    /** `doubt` says that an earlier attempt may have happened, and `required` that a failure would hold up `complete`. */
    intended: { ...attempt, fence: ordinal, doubt: flag, required: flag },
    /** The effect `by`, a later one of the series, is done. With no `by`, that later effect turned out not to be done. */
    replaced: { ...item, by: id.optional() },
    settled: {
      ...attempt,
      phase: z.enum(PHASES).exclude(["running"]),
      result: json("result"),
      error: text.optional(),
      /** There is a result, which the store would not take yet. */
      awaitsResult: flag,
      /**
       * An agent that did not run the effect says that it is done, so the attempt's own result may still replace this
       * one.
       */
      secondHand: flag,
    },
    /** An item from a slice. `supports` is as the sender has it, and `links` is what holds it up here. */
    accepted: {
      ...carried(),
      ...item,
      scope: scope.optional(),
      expiresAt: time.or(z.iso.datetime()).optional(),
      meaning: ordinal,
      links: supports,
      origin: text,
      /** Of an item in conflict: the sender's position when it came to say this. */
      saidAt: seq.optional(),
    },
    redacted: item,
    stepped: { ...item, ...step },
    /** A step or an item was withdrawn because nobody asks for it, or puts it, any more. */
    swept: item,
    /** A swept step was asked for again, or an item that a rewind retracted is being recorded again. */
    revived: item,
    /** A rewind gave the item the state that it had at `to`. This is all of that state: what is left out goes. */
    reverted: {
      ...described,
      ...versioned,
      to: seq,
      text,
      supports,
      put: ordinal.optional(),
      retraction: provenance.optional(),
      supersededBy: id.optional(),
      disputes: list(provenance.extend({ authority })).optional(),
      confined: flag,
      trouble: outcome.exclude(["found"]).optional(),
      expired: flag,
      step: z.strictObject(step).optional(),
      swept: flag,
      rewound: flag,
    },
    /** A rewind retracted the item, which was recorded after `to`. */
    rewound: { ...item, to: seq },

    /** `digest` stands for the input and pins of an effect that asks for approval. `held` marks a put that was held back. */
    proposed: { ...named, commands: list(proposed), seen: seq, needs: authority, digest: text.optional(), held: flag },
    approved: named,
    declined: named,
    /** A proposal lost its point, and was closed with no answer. */
    withdrawn: named,
    /**
     * As `redacted`, for a name that is no item's: a proposal's, or that of a step that never succeeded.
     * With `reasonsAt` it names an item, which loses only the reasons that were given at those positions.
     */
    erased: { ...named, reasonsAt: list(seq).optional() },
    budgeted: { ...named, limit: amount, authority },
    spent: { ...named, amount },
    /** `step` says that a step begins to run. */
    leased: { ...named, fence: ordinal, untilMs: z.number(), step: flag },
    /** The clock was set back, and a lease now ends by the new time. */
    shortened: { ...named, untilMs: z.number() },
    released: named,
    /** A step ended, which also ends its lease. One that failed says what it was to answer, and whether it holds up `complete`. */
    finished: { ...named, error: text.optional(), answers: id.optional(), blocking: flag, scope: scope.optional() },
    /** A step that holds its lease with `fence` awaits another. Workers find rings of waiting steps by these. */
    awaited: { ...named, fence: ordinal, on: id },
    /** The work under an item was looked at again, with the item as it was at `seq`. */
    reviewed: { ...named, seq },
    /**
     * As `reviewed`, for one session's work from the oldest up to the item `upTo`. With no `upTo`, the triage has only
     * begun.
     */
    triaged: { ...named, seq, session: id.optional(), upTo: id.optional() },
    /** A formal `must` is new or wider, and so reaches work that could declare no edge to it. */
    reached: named,
    /**
     * The item was checked against the rules as of `seq`. `behind` lists rules that it knew only as of an earlier
     * position.
     */
    checked: { ...named, seq, behind: list(z.strictObject({ id, seq })).optional() },
    /** A slice was accepted. `ticket` is what the sender needs to recognise it in a result. */
    received: { ...named, seq, ticket: z.custom<Ticket>() },
    /** A delegate's result was merged. `seq` is how far the delegate's history had come. */
    merged: { ...named, seq },
    /** Replaces the notes of the probe of the item that it names. The item itself stays as it is. */
    sighted: {
      ...named,
      warning: text.optional(),
      /** A tree's fingerprints cover its executable bits from here on. */
      modes: flag,
      /**
       * Where fingerprints pass from an earlier format's method to one that sees more: the last `version` that the narrower
       * method took, and the present method's fingerprint of that version, if the target had not changed since.
       */
      widened: z.strictObject({ version: ordinal, adopted: text.optional() }).optional(),
    },
    /** `null` removes the bookmark. */
    bookmarked: { ...named, value: field.json("value") },
  };
}

/** Events are checked only when a history is imported. */
export const event = z.lazy(() => {
  const [first, ...rest] = Object.entries(eventShapes()).map(([type, shape]) =>
    z.strictObject({ type: z.literal(type), ...shape }),
  );
  return z.discriminatedUnion("type", [first, ...rest]);
});
