import type { Command } from "commander";
import { type Attempt, type Ledger, type Member, NotPerformed } from "../../index.js";
import { hasCode, RelianceError } from "../../model/errors.js";
import { quote } from "../../model/wording.js";
import { type Ending, runChild } from "../child.js";
import { fieldsOf, withFlags } from "../flags.js";
import { warn } from "../output.js";
import { argument, clip } from "../show/text.js";
import { type Globals, print, verb, wholeNumber, withLedger } from "../verb.js";

interface Flags {
  readonly id: string;
  readonly reconcile?: string;
  readonly failedOn?: readonly number[];
  readonly reliesOn?: readonly Member[];
  readonly supports?: readonly (readonly Member[])[];
}

type Functions = {
  run: (attempt: Attempt<unknown>) => Promise<Ending>;
  reconcile?: (attempt: Attempt<unknown>) => Promise<{ done: true; result: Ending } | { done: false } | undefined>;
};

/** What shells return for a command that they cannot start. */
const NOT_STARTED = 127;

function advice(id: string): string {
  return `Find out whether it did, then: reliance settle ${argument(id)} done (or failed)`;
}

/** Does what `begin` sets up at most once. Done already, it prints what the command printed then. */
function carryOut(
  command: Command,
  id: string,
  words: readonly string[],
  begin: (ledger: Ledger, functions: Functions) => Promise<Ending | undefined>,
): Promise<void> {
  const { json, reconcile: check, failedOn = [] } = command.optsWithGlobals<Globals & Flags>();
  let ending: Ending | undefined;
  const run: Functions["run"] = async (attempt) => {
    ending = await runChild(words, attempt, !json);
    if (ending.exitCode === 0) return ending;
    const Failure = failedOn.includes(ending.exitCode) ? NotPerformed : Error;
    throw new Failure(`${quote(words[0])} exited with ${ending.exitCode}.`);
  };
  const reconcile: Functions["reconcile"] = async (attempt) => {
    const result = await runChild(["/bin/sh", "-c", check as string], attempt, false);
    return result.exitCode === 0 ? { done: true, result } : result.exitCode === 1 ? { done: false } : undefined;
  };

  const work = async (ledger: Ledger): Promise<void> => {
    if (ledger.get(id)?.phase === "running")
      warn(`${quote(id)} has begun elsewhere. Waiting for its outcome, or for its lease to lapse.`);
    try {
      const result = await begin(ledger, { run, reconcile: check === undefined ? undefined : reconcile });
      if (json) return print(command, result, () => []);
      if (ending) return;
      warn(`${quote(id)} is done already, so it was not run again.`);
      if (typeof result?.stdout === "string") process.stdout.write(result.stdout);
      else if (result?.exitCode === 0) warn("Its output was not kept, because it was over 512 kB or was not text.");
    } catch (error) {
      if (hasCode(error, "in-doubt"))
        throw new RelianceError("in-doubt", `${quote(id)} may have happened. ${advice(id)}`);
      if (error instanceof RelianceError || !(ending || error instanceof NotPerformed)) throw error;
      const outcome =
        ledger.get(id)?.phase === "failed"
          ? "did not happen, and can be run again."
          : `may have happened. ${advice(id)}`;
      warn(`${ledger.get(id)?.phase}: ${(error as Error).message} ${quote(id)} ${outcome}`);
      process.exitCode = ending?.exitCode ?? NOT_STARTED;
    }
  };
  return withLedger(command, work, { create: true });
}

/** `effect` pins bare ids to what its handle has seen, so `--seen` has to pin them first. */
async function groundsOf(
  ledger: Ledger,
  { reliesOn, supports, seen }: Flags & Globals,
): Promise<Pick<Flags, "reliesOn" | "supports">> {
  if (seen === undefined) return {};
  const then = await ledger.at(seen);
  const pin = (set: readonly Member[]): readonly Member[] =>
    Array.isArray(set)
      ? set.map((id) => (typeof id === "string" ? { id, version: then.get(id)?.version ?? 1 } : id))
      : set;
  return { reliesOn: reliesOn && pin(reliesOn), supports: Array.isArray(supports) ? supports.map(pin) : supports };
}

export function addRun(program: Command): void {
  const run = verb(program, "run <command...>", "run a command as an effect: at most once, and only on valid support", [
    "reliance run --id deploy:42 --relies-on tests rollout -- ./deploy.sh eu",
    `reliance run --id tag:v2 --reconcile 'git tag --list | grep -qx v2' -- git tag v2`,
  ])
    .usage("--id <id> [options] -- <command...>")
    .requiredOption("--id <id>", "the effect's name, taken from its place in the work")
    .option("--reconcile <shell>", "asks about an attempt in doubt: exit 0 if it happened, 1 if it did not")
    .option("--failed-on <codes...>", "exit codes that mean that nothing happened", (code, all: number[] = []) => [
      ...all,
      wholeNumber(code),
    ]);
  withFlags(run, ["text", "scope", "reliesOn", "supports", "idempotent", "leaseMs", "cost", "reversibleUntil"]);
  withFlags(run, ["reason", "source", "authority"]).action((words: string[]) => {
    const { reconcile: _, failedOn: _codes, ...fields } = fieldsOf<Flags>(run);
    if (words[0] === "") run.error("error: the command is empty");
    return carryOut(run, fields.id, words, async (ledger, functions) => {
      const grounds = await groundsOf(ledger, run.optsWithGlobals());
      const described = { text: clip(words.map(argument).join(" "), 200), input: { command: words } };
      return ledger.effect({ ...described, ...fields, ...grounds, ...functions });
    });
  });
}
