import { existsSync } from "node:fs";
import { Command, Option, type OptionValues } from "commander";
import { shelterCheckpoints } from "../coding/checkpoints/prompts.js";
import { type Folder, folderAt } from "../coding/folder.js";
import { outranks } from "../core/model/authority.js";
import { RelianceError, refuse, refuseRead } from "../core/model/errors.js";
import { defined } from "../core/model/json.js";
import { literal } from "../core/model/wording.js";
import { isFile, locate } from "../core/platform/place.js";
import { agentsMark } from "../core/platform/shell.js";
import { safe, warn } from "../core/platform/terminal.js";
import { type Authority, type Ledger, type LedgerView, type OpenOptions, open, type Repair } from "../index.js";
import { masked } from "../inspector/masked.js";
import { type Flag, fieldsOfFlags, optionFor } from "./flags.js";
import { writeJson, writeLines } from "./output.js";
import { showWritten } from "./show/repair.js";

/** The flags that every verb takes. */
interface Globals {
  readonly db?: string;
  readonly name?: string;
  readonly as?: Authority;
  readonly create?: boolean;
  readonly seen?: number;
  readonly allowOrigin?: string[];
  readonly json?: boolean;
  readonly all?: boolean;
}

/** A verb's arguments and flags, as the library's fields of the same names. The library checks them. */
export type VerbInput = OptionValues;

type VerbWork<On, Value> = (on: On, input: VerbInput, verb: Verb) => Value | Promise<Value>;
type Printout = Iterable<string> | string;
type Show<On, Value> = (on: On, value: Value, input: VerbInput) => Printout | Promise<Printout>;

/** What a write returned, the first line to print for it without its full stop, and any more lines. */
type WriteAndHeading = readonly [result: Repair, heading: string, ...more: string[]];

/** `create` is for a verb that can fill an empty ledger. `lists` is for one whose heading does not name what changed. */
type WritePrinting = { create?: boolean; lists?: boolean; ifIdle?: (ledger: Ledger) => string[] };

/**
 * Who the command acts as, given what `--as` or `RELIANCE_AS` says. In a coding agent's shell that is `agent`.
 * A flag raises it only at a terminal, or where the hooks have set `RELIANCE_AS`, and so have asked the person first.
 */
function authorityFor(asked: Authority | undefined): Authority | undefined {
  const mark = process.env.RELIANCE_AS ? undefined : agentsMark();
  if (mark === undefined) return asked;
  if (asked && outranks(asked, "agent") && !process.stdin.isTTY) {
    const advice = "Propose the change, or ask the user to run this in a terminal of their own.";
    refuse("authority", `${mark} is set, so this is a coding agent's shell, and it cannot act as ${asked}.`, advice);
  }
  return asked ?? "agent";
}

/** The program, or one of its verbs. Each verb ends its definition with `runs`, `reads`, `works` or `writes`. */
export class Verb extends Command {
  override createCommand(name?: string): Verb {
    return new Verb(name);
  }

  /** Adds a verb, with examples at the end of its help. An example that does not name the program gets it in front. */
  verb(usage: string, description: string, ...examples: string[]): Verb {
    const lines = examples.map((example) => (example.includes("reliance ") ? example : `reliance ${example}`));
    const verb = this.command(usage).description(description) as Verb;
    return verb
      .addHelpText("after", `\nExamples:\n  ${lines.join("\n  ")}`)
      .showHelpAfterError(`For example: ${lines[0]}`);
  }

  takes(...flags: Flag[]): this {
    for (const flag of flags) this.addOption(optionFor(flag));
    return this;
  }

  choice(usage: string, description: string, choices: readonly string[]): this {
    return this.addOption(new Option(usage, description).choices(choices));
  }

  get globals(): Globals {
    const flags = this.optsWithGlobals();
    return { ...flags, as: authorityFor(flags.as) };
  }

  /** The ledger's file or URL. */
  get location(): string {
    return locate(this.globals.db);
  }

  get folder(): Folder {
    return folderAt(this.location);
  }

  /** An argument may come as the flag of its name, where there is one, but not both ways. */
  get input(): VerbInput {
    const input = fieldsOfFlags(this.opts(), this);
    for (const [at, argument] of this.registeredArguments.entries()) {
      const [name, value] = [argument.name(), this.processedArgs[at]];
      if (value !== undefined && name in input) this.error(`error: give the ${name} once`);
      if (value !== undefined) input[name] = value;
    }
    return input;
  }

  /** An argument that the usage has in brackets only because it may come as a flag. */
  required(name: string): string {
    return this.input[name] ?? this.error(`error: missing required argument '${name}'`);
  }

  /** Lends the ledger, with its reads masked for showing. A verb that works on what it reads takes `untracked()`. */
  async withLedger<T>(
    work: (ledger: Ledger) => T | Promise<T>,
    { create = false, ...options }: OpenOptions = {},
  ): Promise<T> {
    const [{ name, as: actor, allowOrigin: origins, create: isAnew }, { location }] = [this.globals, this];
    if (!create && !isAnew && isFile(location) && !existsSync(location)) {
      const advice = "If yours is elsewhere, name it with --db or RELIANCE_DB. To start one here, record something.";
      throw new RelianceError("storage", `There is no ledger at ${literal(location)}.`, { advice });
    }
    const { RELIANCE_TRACING: asked } = process.env;
    const tracing = asked === "content" ? asked : asked !== "off";
    const creating = isAnew ?? (create || name === undefined ? undefined : false);
    const ledger = await open(
      location,
      defined({ name, actor, origins, tracing, create: creating, onDemand: true, ...options }),
    );
    try {
      const trouble = await shelterCheckpoints(ledger, location, process.cwd());
      if (trouble) warn(trouble);
      return await work(masked(ledger));
    } finally {
      await ledger.close();
    }
  }

  /** With `--json`, prints what the library returned, and otherwise lines for a person. */
  print(value: unknown, forPeople?: () => Printout): void {
    const shown = this.globals.json ? undefined : forPeople?.();
    if (shown === undefined) writeJson(value);
    else if (typeof shown !== "string") writeLines(shown);
    // One string is a text for a model. A pipe gets exactly its bytes, and a terminal nothing that could drive it.
    else if (process.stdout.isTTY) writeLines(shown.trimEnd().split(/\r?\n/).map(safe));
    else process.stdout.write(shown);
  }

  async #show(value: unknown, forPeople?: () => Printout | Promise<Printout>): Promise<void> {
    const shown = this.globals.json ? undefined : await forPeople?.();
    this.print(value, shown === undefined ? undefined : () => shown);
  }

  /** Makes one write, and prints what came of it. */
  write(
    work: (ledger: Ledger) => Promise<WriteAndHeading>,
    { create, lists, ifIdle }: WritePrinting = {},
  ): Promise<void> {
    const report = async (ledger: Ledger): Promise<void> => {
      const before = ledger.seq;
      const [result, heading, ...more] = await work(ledger);
      const isIdle = result.seq === before;
      const lines = isIdle ? ["Nothing changed", ...(ifIdle?.(ledger) ?? [])] : [heading, ...more];
      this.print(result, () => showWritten(ledger, result, lines, lists && !isIdle));
    };
    return this.withLedger(report, { create });
  }

  runs(run: (input: VerbInput, verb: Verb) => unknown): this {
    return this.action(async () => void (await run(this.input, this)));
  }

  /** Works on the ledger, and prints the result. With no `show`, that is JSON for another program. */
  works<Value>(work: VerbWork<Ledger, Value>, show?: Show<Ledger, Value>, isRead = false): this {
    const run = (input: VerbInput) => async (ledger: Ledger) => {
      const value = await work(ledger, input, this);
      await this.#show(value, show && (() => show(ledger, value, input)));
    };
    // Nobody wonders whether a read wrote anything, so its refusals do not say.
    return this.runs((input) => this.withLedger(run(input)).catch(isRead ? refuseRead : undefined));
  }

  /** Reads the ledger as it is now, or as it was at `--at`. */
  reads<Value>(read: VerbWork<LedgerView, Value>, show?: Show<LedgerView, Value>): this {
    return this.takes("at").runs(async ({ at, ...input }) => {
      const run = async (ledger: Ledger): Promise<void> => {
        const view = at === undefined ? ledger : await ledger.at(at);
        const value = await read(view, input, this);
        await this.#show(value, show && (() => show(view, value, input)));
      };
      await this.withLedger(run).catch(refuseRead);
    });
  }

  /** `work` gets the position that `--seen` names among its input. */
  writes(work: VerbWork<Ledger, WriteAndHeading>, options?: WritePrinting): this {
    return this.runs((input) =>
      this.write(async (ledger) => work(ledger, { ...input, seen: this.globals.seen }, this), options),
    );
  }
}

/** For a verb whose answer can be "no", which a script learns from the exit code. */
export function exitingUnless<Value>(isYes: unknown, value: Value): Value {
  if (!isYes) process.exitCode = 1;
  return value;
}
