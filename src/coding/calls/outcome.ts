import { CUT_OFF, outcomeOf, wasCutOff } from "../../agent/outcome.js";
import type { Ending } from "../../agent/steps.js";
import { excerpt } from "../../agent/text/excerpt.js";
import { maskCredentials } from "../../core/platform/credentials.js";
import type { ParsedCall } from "./action.js";
import { filesUsed } from "./files.js";
import { IRREVERSIBLE, isIrreversible, listedCommands } from "./irreversible.js";
import { signsIn } from "./signs.js";

/** What an ending means for an effect. */
export type Settlement = { phase: "done"; result: string } | { phase: "failed" | "in-doubt"; error: string };

const LONGEST_OUTPUT = 1000;
/** A connection that was never made carried no request. */
const NEVER_CONNECTED = /^.*(?:ssh: connect to host|Failed to connect to).*$/gm;
const WENT_TO_BACKGROUND = /^Command (?:running in|was (?:manually )?backgrounded|.{0,80}moved to (?:the )?background)/;
const EXIT_LINE = /^(?:Exit code:?|Process exited with code) (-?\d+)/m;

/** Whether an exit code comes from a timeout or a signal. */
const isImposed = (code: number): boolean => code < 0 || code === 124 || code > 128;

/** The exit code that a host wrote above a command's output. */
export function exitCodeIn(text: string): number | undefined {
  const code = EXIT_LINE.exec(text.slice(0, 200))?.[1];
  return code === undefined ? undefined : Number(code);
}

/** What became of a line's irreversible commands. Its status is that of its last command, so the output must often tell. */
function phaseOfLine(action: ParsedCall, ending: Ending, list: readonly string[]): Settlement["phase"] {
  const { text, outcome, lacksStatus, exitCode = outcome === "failed" ? exitCodeIn(text) : undefined } = ending;
  const listed = listedCommands(list, action);
  const [first] = listed;
  const { wentThrough, wasTurnedDown } = signsIn(text, listed, action.commands);
  const hasSucceeded = outcome === "done" && !lacksStatus && listed.every(({ meaning }) => meaning?.success);
  // Some hosts report no code, and take a few that are not 0 for success.
  if (hasSucceeded && (exitCode === 0 || wentThrough || !wasTurnedDown)) return "done";
  if (wentThrough) return listed.length === 1 && !wasTurnedDown && !CUT_OFF.test(text) ? "done" : "in-doubt";
  if (isImposed(exitCode ?? 1) || CUT_OFF.test(text.replace(NEVER_CONNECTED, ""))) return "in-doubt";
  const hasFailed = outcome === "failed" && listed.length === 1 && first.meaning?.failure;
  return hasFailed || wasTurnedDown ? "failed" : "in-doubt";
}

/** A tool that is neither a shell nor an editor acts elsewhere, and its status may be only that of the connection. */
function isUnsure(action: ParsedCall, { outcome, text }: Ending): boolean {
  if (action.isShell || filesUsed(action).edits.length > 0) return false;
  const shown = outcomeOf(action, text);
  return outcome === "done" ? (shown ?? "done") !== "done" : shown === "in-doubt" || wasCutOff(text);
}

/** `failed` lets a call be made again, so an irreversible one gets it only where it surely did not happen. */
export function phaseAfter(action: ParsedCall, ending: Ending, list = IRREVERSIBLE): Settlement["phase"] {
  const { outcome, refused, text } = ending;
  if (outcome === "running" || (!refused && isUnsure(action, ending))) return "in-doubt";
  if (refused || !isIrreversible(list, action)) return outcome;
  if (WENT_TO_BACKGROUND.test(text)) return "in-doubt";
  if (listedCommands(list, action).length > 0) return phaseOfLine(action, ending, list);
  return outcome === "done" && !ending.lacksStatus ? "done" : "in-doubt";
}

export function settlementOf(action: ParsedCall, ending: Ending, list?: readonly string[]): Settlement {
  const [phase, said] = [phaseAfter(action, ending, list), excerpt(maskCredentials(ending.text), LONGEST_OUTPUT)];
  return phase === "done" ? { phase, result: said } : { phase, error: said };
}
