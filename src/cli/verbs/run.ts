import { hasCode, messageOf, RelianceError } from "../../core/model/errors.js";
import { sameJson } from "../../core/model/json.js";
import { quote } from "../../core/model/wording.js";
import { maskCredentials, maskCredentialsIn } from "../../core/platform/credentials.js";
import { warn } from "../../core/platform/terminal.js";
import { type Attempt, type Item, type Ledger, NotPerformed } from "../../index.js";
import { type ChildExit, runChild } from "../child.js";
import { OF_EFFECT } from "../flags.js";
import { writeJson } from "../output.js";
import { argument, clip } from "../show/text.js";
import { repeated, wholeNumber } from "../values.js";
import type { Verb, VerbInput } from "../verb.js";

/** What shells return for a command that they cannot start. */
const NOT_STARTED = 127;

function inDoubt(id: string): string {
  return `${quote(id)} may have happened. Find out whether it did, then: reliance settle ${argument(id)} done (or failed)`;
}

async function reconcileBy(script: string, attempt: Attempt<unknown>) {
  const result = await runChild(["/bin/sh", "-c", script], attempt);
  if (result.exitCode === 0) return { done: true, result } as const;
  if (result.exitCode === 1) return { done: false } as const;
  warn(`--reconcile exited with ${result.exitCode}, which means that it cannot tell.`);
  return undefined;
}

/** Prints what the command printed when it ran, so that `x=$(reliance run …)` works the second time too. */
function replay(id: string, result: Partial<ChildExit> | undefined): void {
  warn(`${quote(id)} is done already, so it was not run again.`);
  if (typeof result?.stdout === "string") process.stdout.write(result.stdout);
  else if (result?.exitCode === 0) warn("Its output was not kept, because it was over 512 KiB or was not text.");
  // Someone settled it by hand, with a result of their own.
  else if (result !== undefined)
    process.stdout.write(`${(typeof result === "string" ? result : JSON.stringify(result)).trimEnd()}\n`);
}

/**
 * A series needs an input, or it would take each change in its supports for none. Without `--input`, the supports are
 * its input: it runs again whenever its latest member is stale.
 */
function followingSupports(latest: Item | undefined): { after?: string } {
  const after = latest?.stale ? latest.id : Object(latest?.input).after;
  return after === undefined ? {} : { after };
}

async function carryOut(ledger: Ledger, verb: Verb, given: VerbInput): Promise<void> {
  const { command: words, reconcile, failedOn = [], input: more, ...fields } = given;
  const name = fields.id ?? fields.series;
  const latest = (): Item | undefined =>
    fields.series === undefined
      ? ledger.get(name)
      : ledger.items({ kind: "effect", prefix: `${name}#`, newestFirst: true, limit: 1 })[0];
  const earlier = latest();
  const input = { command: words, ...(more !== undefined && { input: more }) };
  if (fields.series !== undefined && more === undefined) Object.assign(input, followingSupports(earlier));
  const { json, seen } = verb.globals;
  let exit: ChildExit | undefined;
  const run = async (attempt: Attempt<unknown>): Promise<ChildExit> => {
    // A retry out of doubt must do what the first attempt set out to do, which may be an older command.
    if (attempt.input !== undefined && !sameJson(attempt.input, input)) {
      throw new RelianceError("in-doubt", inDoubt(attempt.id));
    }
    exit = await runChild(words, attempt, { hasInput: true, isShown: !json });
    if (exit.exitCode === 0) return exit;
    const Failure = failedOn.includes(exit.exitCode) ? NotPerformed : Error;
    throw new Failure(`${quote(words[0])} exited with ${exit.exitCode}.`);
  };

  if (earlier?.phase === "running") {
    warn(`${quote(earlier.id)} has begun elsewhere. Waiting for its outcome, or for its lease to lapse.`);
  }
  try {
    const result = await ledger.effect({
      text: clip(maskCredentials(maskCredentialsIn(words).map(argument).join(" ")), 200),
      input,
      ...(fields as { id: string }),
      seen,
      run,
      reconcile: reconcile === undefined ? undefined : (attempt) => reconcileBy(reconcile, attempt),
    });
    if (!sameJson(latest()?.input ?? input, input) && fields.id) {
      warn(`${quote(name)} began with another command. If this is a new effect, give it a new id.`);
    }
    if (json) writeJson(result);
    else if (!exit) replay(name, result);
  } catch (error) {
    const id = latest()?.id ?? name;
    if (hasCode(error, "authority") && error.proposal !== undefined) {
      const isOpen = ledger.status().awaiting.some(({ proposal }) => proposal === error.proposal);
      if (isOpen)
        error.message += ` The user can answer it with: reliance approve ${argument(error.proposal)} (or decline)`;
    }
    if (hasCode(error, "in-doubt")) throw new RelianceError("in-doubt", inDoubt(id));
    if (error instanceof RelianceError || !(exit || error instanceof NotPerformed)) throw error;
    const cause = messageOf(error);
    if (ledger.get(id)?.phase === "failed") warn(`failed: ${cause} ${quote(id)} did not happen, and can be run again.`);
    else warn(`in-doubt: ${cause} ${inDoubt(id)}`);
    process.exitCode = exit?.exitCode ?? NOT_STARTED;
  }
}

const EXAMPLES = [
  "run --id deploy:42 --relies-on tests rollout -- ./deploy.sh eu",
  "run --id tag:v2 --reconcile 'git tag --list | grep -qx v2' -- git tag v2",
  `run --series publish --input "\\"$(git rev-parse HEAD)\\"" -- ./publish.sh`,
  "--as agent run --id refund:7 --approval user -- ./refund.sh 7 120",
];

export function addRun(program: Verb): void {
  program
    .verb("run <command...>", "run a command as an effect: at most once, and only on valid support", ...EXAMPLES)
    .usage("(--id <id> | --series <name>) [options] -- <command...>")
    .showHelpAfterError(`Put -- before the command, as in: reliance ${EXAMPLES[0]}`)
    .option("--id <id>", "the effect's name, taken from its place in the work")
    .option("--series <name>", "in place of --id: run again whenever the command, --input or else its supports differ")
    .choice("--approval <who>", "propose it, and run only once that is approved", ["user"])
    .option("--reconcile <shell>", "asks about an attempt in doubt: exit 0 if it happened, 1 if it did not and cannot")
    .option("--failed-on <codes...>", "exit codes that mean that nothing happened", repeated(wholeNumber))
    .takes(...OF_EFFECT, "reason", "source", "authority")
    .runs((given, verb) => {
      const { id, series, input, reliesOn, supports = reliesOn } = given;
      if ((id === undefined) === (series === undefined)) verb.error("error: give one of --id and --series");
      if (series !== undefined && input === undefined && !supports?.length) {
        verb.error("error: --series needs --input, or --relies-on, since it runs again only when those change");
      }
      return verb.withLedger((ledger) => carryOut(ledger.untracked(), verb, given), { create: true });
    });
}
