import * as z from "zod";
import type { Support } from "../../core/model/commands.js";
import * as field from "../../core/model/fields.js";
import { defined } from "../../core/model/json.js";
import { parse } from "../../core/model/parse.js";
import { normalScope, type ScopeInput } from "../../core/model/scope.js";
import type { Attempt, BriefOptions } from "../../index.js";
import type { Judge } from "../judge/judge.js";
import type { Outcome } from "../outcome.js";

/** How one tool runs as an effect. But for `reliesOn`, `undo` and `outcome`, these are the fields of `ledger.effect`. */
export interface EffectOptions {
  /** What each call relies on. Left out, or where the function gives `undefined`, supports are suggested. */
  // biome-ignore lint/suspicious/noExplicitAny: the caller knows its tool's input
  readonly reliesOn?: readonly Support[] | ((input: any) => readonly Support[] | undefined);
  /** Asks the other side what became of an attempt that is in doubt. `result` is what the tool would have returned. */
  readonly reconcile?: (attempt: Attempt) => Reconciliation | Promise<Reconciliation>;
  readonly idempotent?: boolean;
  readonly leaseMs?: number;
  readonly cost?: Readonly<Record<string, number>>;
  /** The tool that undoes this one. A call of it that names one of these effects is that effect's compensation. */
  readonly undo?: string;
  /** Says what a result means. `failed` lets the call run again. `undefined` leaves it to the structure and the judge. */
  // biome-ignore lint/suspicious/noExplicitAny: the caller knows its tool's result
  readonly outcome?: (result: any) => Outcome | undefined;
}

type Reconciliation = { readonly done: true; readonly result?: unknown } | { readonly done: false } | undefined;

/** What every adapter takes. `maxTokens`, `scope`, `countTokens` and `include` are the brief's. */
export interface AdapterOptions extends Omit<BriefOptions, "session" | "withoutOwn"> {
  /**
   * Names this piece of work, such as a job or a request. Give the same name when you run it again after a crash. Only
   * a conversation can do without: there each message of the user's then begins a piece of work.
   */
  readonly run?: string;
  /** Names a chat, over all its runs. The user's messages are then recorded, and the model gets the ledger's tools. */
  readonly conversation?: string;
  /** Names the person. Their lasting rules then bind all their chats, and a change in one reaches the work of another. */
  readonly user?: string;
  /** The model that reads messages and results, and finds the work that a change touches. By default the agent's own. */
  readonly judge?: Judge | false;
  /** The tools that change the world, by name. The results of all others are recorded as observations. */
  readonly effects?: readonly string[] | Readonly<Record<string, EffectOptions>>;
}

const effectOptions = z.strictObject({
  reliesOn: z
    .union([field.reliesOn(), field.callable<Extract<EffectOptions["reliesOn"], (input: never) => unknown>>()])
    .optional(),
  reconcile: field.callable<EffectOptions["reconcile"]>().optional(),
  idempotent: z.boolean().optional(),
  leaseMs: field.leaseMs.optional(),
  cost: field.cost.optional(),
  undo: z.string().min(1).optional(),
  outcome: field.callable<EffectOptions["outcome"]>().optional(),
});

const options = z.strictObject({
  run: z.string().min(1).max(400).optional(),
  conversation: z.string().min(1).max(400).optional(),
  user: z.string().min(1).max(400).optional(),
  judge: z.union([field.callable<Judge>(), z.literal(false)], { error: "expected a function, or false" }).optional(),
  effects: z
    .preprocess(
      (given) => (Array.isArray(given) ? Object.fromEntries(given.map((name) => [name, {}])) : given),
      z.record(z.string(), effectOptions, {
        error: 'expected a list of tool names, such as ["pay"], or options by name',
      }),
    )
    .default({}),
  maxTokens: field.amount.optional(),
  scope: field.scope.optional(),
  countTokens: field.callable<(text: string) => number>().optional(),
  include: field.callable<NonNullable<BriefOptions["include"]>>().optional(),
});

const named = z.object({ run: z.string() });

export type CheckedOptions = z.output<typeof options>;

/** Only a conversation can do without a `run`, unless the framework `namesWork` itself. */
export function parseOptions(given: unknown = {}, namesWork = false): CheckedOptions {
  const { scope, effects, judge, ...rest } = parse(options, given, "the adapter's options");
  if (!namesWork && rest.conversation === undefined) parse(named, rest, "the adapter's options");
  const own = defined({ conversation: rest.conversation, user: rest.user });
  const undoing = Object.values(effects).flatMap(({ undo }) => (undo ? [[undo, {}] as const] : []));
  return {
    ...rest,
    scope: Object.keys(own).length > 0 ? normalScope({ ...scope, ...own } as ScopeInput) : scope,
    effects: Object.fromEntries([...undoing, ...Object.entries(effects)]),
    judge: judge ?? (process.env.RELIANCE_JUDGE === "off" ? false : undefined),
  };
}
