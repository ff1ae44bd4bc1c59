import { excerpt } from "../text/excerpt.js";
import type { Result } from "../transcript.js";
import type { Action } from "./action.js";
import { IRREVERSIBLE, isIrreversible, listedCommands } from "./irreversible.js";

/** How a call ended, in the words of its host. `running` also stands for one that the host stopped watching. */
export type Ending = Pick<Result, "text" | "outcome" | "exitCode" | "refused">;

/** What an ending means for an effect. */
export type Settlement = { phase: "done"; result: string } | { phase: "failed" | "in-doubt"; error: string };

const LONGEST_OUTPUT = 1000;
/** The request may have arrived before any of these. */
const CUT_OFF =
  /timed? ?out|interrupted|connection (?:reset|closed)|ECONNRESET|hung up|hang up|broken pipe|\b50[0234]\b/i;
const IN_BACKGROUND = /^Command (?:running in|was (?:manually )?backgrounded|.{0,80}moved to (?:the )?background)/;
const EXIT_LINE = /^(?:Exit code:?|Process exited with code) (-?\d+)/m;
/** This and higher exit codes come from a timeout or a signal. */
const FIRST_IMPOSED_CODE = 124;

/** The exit code that a host wrote above a command's output. */
export function exitCodeIn(text: string): number | undefined {
  const code = EXIT_LINE.exec(text.slice(0, 200))?.[1];
  return code === undefined ? undefined : Number(code);
}

/** A line's exit code is that of its last command, so it says nothing of an irreversible one before that. */
function isOwnFailure(action: Action, ending: Ending, list: readonly string[]): boolean {
  const { text, exitCode = exitCodeIn(text) ?? 1 } = ending;
  const listed = listedCommands(list, action);
  const isLast = listed.length === 1 && listed[0] === action.commands.at(-1);
  return isLast && exitCode >= 0 && exitCode < FIRST_IMPOSED_CODE && !CUT_OFF.test(text);
}

/** `failed` lets a call be made again, so an irreversible one gets it only where it surely did not happen. */
export function phaseAfter(action: Action, ending: Ending, list = IRREVERSIBLE): Settlement["phase"] {
  const { outcome, refused, text } = ending;
  if (outcome === "running") return "in-doubt";
  if (refused || !isIrreversible(list, action)) return outcome;
  if (outcome === "done") return IN_BACKGROUND.test(text) ? "in-doubt" : "done";
  return isOwnFailure(action, ending, list) ? "failed" : "in-doubt";
}

export function settlementOf(action: Action, ending: Ending, list?: readonly string[]): Settlement {
  const [phase, said] = [phaseAfter(action, ending, list), excerpt(ending.text, LONGEST_OUTPUT)];
  return phase === "done" ? { phase, result: said } : { phase, error: said };
}
