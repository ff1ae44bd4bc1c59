import { type Brief, type Json, type Ledger, RelianceError, renderSlice } from "../../../index.js";
import { lower } from "../../../model/authority.js";
import type { Support } from "../../../model/commands.js";
import { hasCode, messageOf } from "../../../model/errors.js";
import { sameJson } from "../../../model/json.js";
import { isSelection } from "../../../model/selection.js";
import { didYouMean, firstFew, literal, quote } from "../../../model/wording.js";
import { actionOf } from "../../../session/calls/action.js";
import { Cursor, selectedSince } from "../../../session/cursor.js";
import { RunNames } from "../../../session/names.js";
import { LONGEST } from "../../../session/recorder.js";
import { type LiveCall, Session } from "../../../session/session.js";
import { excerpt } from "../../../session/text/excerpt.js";
import { current, type Delegation } from "./current.js";
import { type EffectOptions, parseOptions, type RequestedCall } from "./options.js";
import { type Positions, take } from "./positions.js";

/** A call, the run that it is part of, and the position of the brief that the model had when it asked. */
export interface PlacedCall extends RequestedCall {
  readonly run: string;
  readonly seen: number;
}

/** The position held another call's outcome. The model has now had it, and this call did not run. */
export class PositionTaken extends RelianceError {}

/** What a framework would send to the model. */
function plain(value: unknown): Json {
  return JSON.parse(JSON.stringify(value, (_, each) => (typeof each === "bigint" ? String(each) : each)) ?? "null");
}

/** All that the adapters have in common. It knows no framework, and keeps nothing about any one run. */
export class Bridge {
  readonly #ledger: Ledger;
  readonly #options: ReturnType<typeof parseOptions>;
  readonly #effects: ReadonlyMap<string, EffectOptions>;

  constructor(ledger: Ledger, options: unknown) {
    if (!ledger?.actor) {
      throw new RelianceError("invalid", "The first argument must be an open ledger, as from `await open(…)`.");
    }
    const { name, authority } = ledger.actor;
    this.#ledger = ledger.as({ name: name === authority ? "agent" : name, authority: lower(authority, "agent") });
    this.#options = parseOptions(options);
    this.#effects = new Map(Object.entries(this.#options.effects));
  }

  isEffect(tool: string): boolean {
    return this.#effects.has(tool);
  }

  /** A misspelt name would leave its tool to run unguarded. Where `tools` may be only some, it takes a near miss to tell. */
  checkEffects(tools: readonly string[], { areAll = true } = {}): void {
    const unguarded = tools.filter((tool) => !this.isEffect(tool));
    for (const name of this.#effects.keys()) {
      if (tools.includes(name)) continue;
      const hint = didYouMean(name, unguarded);
      if (areAll || hint)
        throw new RelianceError("invalid", `effects names ${quote(name)}, which is not a tool.${hint}`);
    }
  }

  async brief(): Promise<Brief> {
    const { maxTokens, scope, countTokens } = this.#options;
    // This catches up with other writers too, and a rule that has expired must not be in the brief.
    await this.#ledger.recheck([]);
    return this.#ledger.brief({ maxTokens, scope, countTokens });
  }

  place({ run, name, input }: Omit<PlacedCall, "seen">, positions: Positions): number {
    return take(positions, plain(input), (position) => this.#ledger.get(new RunNames(run).effect(name, position)));
  }

  /** Runs a tool at most once for its position. `execute` gets the input of the attempt, which may be an earlier one's. */
  async perform(call: PlacedCall, position: number, execute: (input: unknown) => unknown): Promise<unknown> {
    const ledger = this.#ledger;
    const { reliesOn: declared, ...options } = this.#effects.get(call.name) ?? {};
    const session = this.#session(call);
    const id = session.names.effect(call.name, position);
    const input = plain(call.input);
    await ledger.sync();
    const phase = ledger.get(id)?.phase;
    if (phase === "compensated") {
      const advice = "Call again only if it should be done anew.";
      throw new PositionTaken(
        "unsupported",
        `This call was not run. ${quote(id)} was done, and then undone. ${advice}`,
      );
    }
    const members = typeof declared === "function" ? declared(call.input) : declared;
    if (phase !== "done") this.#checkUnread(call, members);
    const { title, text, scope, reliesOn: suggested } = session.describe(id, this.#live(call));
    let hasRun = false;
    let live: { output: unknown } | undefined;
    const outcome = ledger.effect<unknown, Json>({
      ...options,
      id,
      input,
      title,
      text,
      scope,
      reliesOn: members?.map((member) => (isSelection(member) ? member : session.pin(member, call))) ?? suggested,
      run: async (attempt) => {
        hasRun = true;
        const given = sameJson(attempt.input, input) ? call.input : structuredClone(attempt.input);
        const delegate = (delegation: Delegation) => this.delegate(call, delegation);
        live = { output: await current.run({ attempt, delegate }, execute, given) };
        try {
          return plain(live.output);
        } catch {
          // It has happened. The ledger records that, and why it could not keep the result.
          return live.output;
        }
      },
    });
    const result = await outcome.catch((cause) => {
      // The library's advice is for a programmer. A model can neither settle a call nor write a `reconcile`.
      if (hasRun || !hasCode(cause, "in-doubt")) throw cause;
      const advice = "Do not try it another way. Ask the user to find out, and to record that with `reliance settle`.";
      const message = `${call.name} was not run: the earlier call ${literal(id)} may have happened. ${advice}`;
      throw new RelianceError("in-doubt", message, { cause });
    });
    const first = ledger.get(id)?.input;
    if (sameJson(first, input)) return live ? live.output : structuredClone(result);
    const [asked, returned] = [first, result].map((value) => excerpt(literal(value ?? null), LONGEST.live.result));
    throw new PositionTaken(
      "exists",
      `This call was not run. An earlier call of ${call.name} in this work is done: it had the arguments ${asked}, and returned ${returned}. If that is what you meant, go on. Call again only for a different action.`,
    );
  }

  /** Runs a tool, and records what it returned or threw. `read` gives what the model gets of an output. */
  async observe<Output>(
    call: PlacedCall,
    execute: () => Output | Promise<Output>,
    read: (output: Output) => { content: unknown; failed?: boolean } = (content) => ({ content }),
  ): Promise<Output> {
    let output: Output;
    try {
      output = await current.run({ delegate: (delegation) => this.delegate(call, delegation) }, execute);
    } catch (error) {
      // LangGraph throws to pause a run, which is no failure of the tool.
      if (!Object(error).is_bubble_up) await this.#record(call, { content: messageOf(error), failed: true });
      throw error;
    }
    await this.#record(call, read(output));
    return output;
  }

  /** Records a handoff to `name`, and returns the receiver's prompt. */
  async delegate({ run, name, seen }: Omit<PlacedCall, "input">, delegation: Delegation): Promise<string> {
    const { task, scope = this.#options.scope } = delegation;
    await this.#ledger.sync();
    const session = this.#session({ run });
    const id = session.names.handoff(name, task ?? "");
    const about =
      delegation.for ?? session.describe(id, this.#live({ name, seen, input: { task } })).reliesOn.map(({ id }) => id);
    return renderSlice(await this.#ledger.handoff({ ...delegation, id, to: name, for: about, scope }));
  }

  async #record(call: PlacedCall, { content, failed = false }: { content: unknown; failed?: boolean }): Promise<void> {
    const [session, live] = [this.#session(call), this.#live(call)];
    const text = typeof content === "string" ? content : JSON.stringify(plain(content));
    const id = session.names.result(call.name, live.input, text, failed);
    await session.observe(id, live, { text, outcome: failed ? "failed" : "done" });
  }

  /** A brief can show the model anything in the ledger, however long before the run it was recorded. */
  #session({ run }: Pick<PlacedCall, "run">): Session<RunNames> {
    return new Session(this.#ledger, new RunNames(run), { scope: this.#options.scope, since: 0 });
  }

  #live({ name, input, seen }: Omit<PlacedCall, "run">): LiveCall {
    return { ...actionOf({ name, input: plain(input) }, () => this.isEffect(name) || undefined), seen };
  }

  /** No edge can say that a call rests on a rule that the model has not read, and a selection is of the present. */
  #checkUnread({ name, seen }: PlacedCall, members: readonly Support[] = []): void {
    const rules = new Cursor(this.#ledger, seen).changedRules(this.#options.scope);
    const changed = new Set([...rules.map(({ id }) => id), ...selectedSince(this.#ledger, members, seen)]);
    if (changed.size === 0) return;
    const which = firstFew([...changed]);
    const advice = "Read the brief as it is now, and call again if it is still right.";
    throw new RelianceError("conflict", `${name} was not run: ${which} changed after you decided on it. ${advice}`);
  }
}
