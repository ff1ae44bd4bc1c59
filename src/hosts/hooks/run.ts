import { messageOf } from "../../model/errors.js";
import { readJson } from "../../platform/input.js";
import { warn } from "../../platform/terminal.js";
import { excerpt } from "../../session/text/excerpt.js";
import { type HookEvent, parseEvent } from "./event.js";
import { answer, type HookOptions } from "./hook.js";
import { type Answer, tellModel } from "./hosts.js";

/** Well inside the hosts' own limits, so that the person hears the cause from us. */
const PATIENCE_MS = 20_000;

function print(said: Answer): void {
  if (Object.keys(said).length > 0) process.stdout.write(`${JSON.stringify(said)}\n`);
}

/**
 * Hosts read an answer only after exit code 0, and take 2 as an order to block. So a host's event always gets 0,
 * and input that is no event gets 1.
 */
function fail(event: HookEvent | undefined, cause: string): number {
  const systemMessage = `reliance: the ${event ? `${event.hook_event_name} ` : ""}hook failed. ${excerpt(cause, 1000)}`;
  warn(systemMessage);
  if (!event) return 1;
  const name = event.hook_event_name;
  const lost = name === "SessionStart" || name === "SubagentStart" ? "The project's rules could not be loaded." : "";
  print({ systemMessage, ...tellModel(name, lost && `${systemMessage} ${lost} Tell the user.`) });
  return 0;
}

/** Answers the event on standard input, and gives the exit code. */
export async function runHook(options: HookOptions): Promise<number> {
  let event: HookEvent | undefined;
  const giveUp = (): never => {
    const cause = event ? "The ledger is locked, or a probe is slow." : "Standard input did not end.";
    // A transaction is all or nothing, so ending here damages nothing.
    return process.exit(fail(event, `It gave up after ${PATIENCE_MS / 1000} seconds. ${cause}`));
  };
  const timer = setTimeout(giveUp, PATIENCE_MS);
  try {
    event = parseEvent(await readJson("-"));
    if (event) print(await answer(event, options));
    return 0;
  } catch (error) {
    return fail(event, messageOf(error));
  } finally {
    clearTimeout(timer);
  }
}
