import * as z from "zod";
import type { Checked, Command, Fields } from "../model/commands.js";
import { refuse } from "../model/errors.js";
import * as field from "../model/fields.js";
import { optionsOf, parse, parseCommand, parseCommands } from "../model/parse.js";
import type { Repair } from "../model/repair.js";
import type { Deciding } from "../rules/decide/context.js";
import { decideAll } from "../rules/decide/decide.js";
import { guarded } from "../rules/decide/proposals.js";
import type { Plan } from "../rules/trial.js";
import type { Lease } from "../state/tables.js";
import { onGrounds } from "../work/effect.js";
import type { Handle } from "../work/handle.js";
import { asOf } from "../work/steps/reads.js";
import { checkSeen, submit, submitWith } from "../work/submit.js";
import { LedgerView } from "./ledger-view.js";
import { submitProposal } from "./propose.js";
import { type Recipe, type RecipeOptions, reviseBy } from "./recipe.js";

/** The position that the writer had read to. Bare ids are pinned to the versions of then. */
export interface Seen {
  readonly seen?: number;
}

/** A method's arguments as one command. */
function commandOf(op: Command["op"], options: unknown = {}, fixed?: object): { command: Checked; seen?: number } {
  if (typeof options !== "object" || Array.isArray(options)) refuse("invalid", `${op} takes its fields in an object.`);
  const { seen, ...fields } = Object(options) as Seen;
  return {
    command: parseCommand(Object.assign(fields, fixed, { op })),
    seen: seen === undefined ? seen : parse(field.seq, seen, "seen"),
  };
}

type Options<Op extends Command["op"], Apart extends string = "id"> = Fields<Op, Apart> & Seen;

const seenOption = z.strictObject({ seen: field.seq.optional() });

/** The writes of a ledger that are commands, each of which `apply` also takes. */
export class LedgerCommands extends LedgerView {
  readonly #handle: Handle;

  /** @internal */
  constructor(handle: Handle) {
    super(handle.writer.view);
    this.#handle = handle;
  }

  /** Applies commands as one transaction: all or nothing. A member may name an item recorded later in it. */
  async apply(commands: readonly Command[], options: Seen = {}): Promise<Repair> {
    return submit(this.#handle, parseCommands(commands), parse(seenOption, options, "the options").seen);
  }

  /** The `Repair` that `apply` would return, with nothing written. It runs no probe, and asks no gate. */
  whatIf(commands: readonly Command[], options: Seen = {}): Repair {
    const { writer, actor } = this.#handle;
    const checked = parseCommands(commands);
    const { seen } = parse(seenOption, options, "the options");
    const plan: Plan = (context) => decideAll(checkSeen(context), guarded(checked, seen));
    return writer.preview(actor, plan, asOf(this.#handle, seen));
  }

  /** Adds an item. Recording the same thing again does nothing, and keeps the corrections made since. */
  record(item: Options<"record", never>): Promise<Repair> {
    return this.#write("record", item);
  }

  /** Records an item, or revises it to exactly this content and scope, unless that is what was last put. */
  put(item: Options<"put", never>): Promise<Repair> {
    return this.#write("put", item);
  }

  /** Replaces the fields that `change` names, and reopens the work that rested on the old ones. */
  revise(id: string, change: Options<"revise">): Promise<Repair>;
  /** Edits the item as it stands. The recipe runs again if someone else wrote first. */
  // biome-ignore lint/suspicious/noExplicitAny: as in `Recipe`
  revise<Data = any>(id: string, recipe: Recipe<Data>, options?: RecipeOptions): Promise<Repair>;
  async revise(id: string, change: Options<"revise"> | Recipe, given?: RecipeOptions): Promise<Repair> {
    const options = optionsOf("revise", given);
    if (typeof change === "function") return reviseBy(this.#handle, id, change, options);
    return this.#write("revise", change, { ...options, id });
  }

  /** "Looked again, still right": pins the item to what its supports say now. */
  reaffirm(id: string, options?: Options<"reaffirm">): Promise<Repair> {
    return this.#write("reaffirm", options, { id });
  }

  /** Adds alternative support sets to an item that has some. */
  justify(id: string, options: Options<"justify">): Promise<Repair> {
    return this.#write("justify", options, { id });
  }

  /** Puts an item out. `confirm` brings it back. */
  retract(id: string, options?: Options<"retract">): Promise<Repair> {
    return this.#write("retract", options, { id });
  }

  /** Makes an item doubtful, and what rests on it uncertain. Anyone may. */
  dispute(id: string, options?: Options<"dispute">): Promise<Repair> {
    return this.#write("dispute", options, { id });
  }

  /** Clears an item's disputes, `unverified` and retraction. */
  confirm(id: string, options?: Options<"confirm">): Promise<Repair> {
    return this.#write("confirm", options, { id });
  }

  /**
   * "All the work under this is still right": clears its entries from `review`, and reaffirms what it alone reopened.
   * With no id it reaffirms nothing, and empties `review` and, for the user, `unread`.
   */
  reviewed(change?: string, options?: Options<"reviewed">): Promise<Repair> {
    return this.#write("reviewed", options, { id: change });
  }

  /** Asks for commands that this actor may not apply. The result's `id` names the proposal. */
  async propose(
    commands: readonly Command[],
    options?: Omit<Options<"propose", never>, "commands">,
  ): Promise<Repair & { readonly id: string }> {
    parseCommands(commands);
    const { command, seen } = commandOf("propose", options, { commands });
    return submitProposal(this.#handle, command as Checked<"propose">, seen);
  }

  /** Applies a proposal, as this actor. */
  approve(id: string, options?: Options<"approve">): Promise<Repair> {
    return this.#write("approve", options, { id });
  }

  /** Closes a proposal without applying it. */
  decline(id: string, options?: Options<"decline">): Promise<Repair> {
    return this.#write("decline", options, { id });
  }

  /** Begins an effect that the caller carries out itself, then `settle`s. It is refused unless they may go ahead. */
  async intend(intent: Options<"intend", never>): Promise<Repair & { readonly key: string; readonly fence: number }> {
    const { repair, fence } = await this.#lease("intend", intent?.id, intent);
    return Object.freeze({ ...repair, key: this.key(intent.id), fence });
  }

  /** Says what became of an effect. */
  settle(id: string, outcome: Options<"settle">): Promise<Repair> {
    return this.#write("settle", outcome, { id });
  }

  /** Sets a cap. Raising it takes the authority that set it. */
  budget(name: string, limit: number, options?: Options<"budget", "name" | "limit">): Promise<Repair> {
    return this.#write("budget", options, { name, limit });
  }

  /** Charges a budget, or throws `budget`. */
  spend(name: string, amount: number, options?: Options<"spend", "name" | "amount">): Promise<Repair> {
    return this.#write("spend", options, { name, amount });
  }

  /** Takes an item for `leaseMs` (30 seconds), or throws `lease`. Pass the `fence` to write under it, or to renew it. */
  async claim(
    id: string,
    options?: Options<"claim">,
  ): Promise<Repair & { readonly fence: number; readonly expiresAt: string }> {
    const { repair, fence, untilMs } = await this.#lease("claim", id, options);
    return Object.freeze({ ...repair, fence, expiresAt: new Date(untilMs).toISOString() });
  }

  /** Gives up a claim before it lapses. */
  release(id: string, options: Options<"release">): Promise<Repair> {
    return this.#write("release", options, { id });
  }

  async #write(op: Command["op"], options: unknown, fixed?: object): Promise<Repair> {
    const { command, seen } = commandOf(op, options, fixed);
    return await submit(this.#handle, [command], seen);
  }

  async #lease(op: "claim" | "intend", id: string, options: unknown): Promise<Lease & { repair: Repair }> {
    const { command, seen } = commandOf(op, options, { id });
    const commands = [command.op === "intend" ? onGrounds(this.#handle, command) : command];
    const takeLease = (context: Deciding, admitted: readonly Checked[]): Lease => {
      decideAll(context, admitted);
      return context.view.tables.leases.get(id) as Lease;
    };
    const { repair, value } = await submitWith(this.#handle, commands, takeLease, seen);
    return { repair, ...value };
  }
}
