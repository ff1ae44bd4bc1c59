import { fieldsOf, type Loose } from "../../agent/loose.js";
import { excerpt } from "../../agent/text/excerpt.js";
import { messageOf } from "../../core/model/errors.js";
import { maskCredentialsIn } from "../../core/platform/credentials.js";
import { readJson } from "../../core/platform/input.js";
import { locateForAgent, rootOf } from "../../core/platform/place.js";
import { warn, watchOutput } from "../../core/platform/terminal.js";
import { parseCall } from "../calls/action.js";
import { claimsAuthority } from "../calls/authority.js";
import { IRREVERSIBLE, isIrreversible } from "../calls/irreversible.js";
import { noteInvocation } from "../invocation.js";
import { type HookAnswer, tellModel } from "./answer.js";
import { type HookEvent, isBeforeCall, parseEvent } from "./event.js";
import { answer } from "./hook.js";
import { hostOf, isFromGuest } from "./hosts/all.js";
import { irreversibleIn } from "./irreversible.js";
import type { HookOptions } from "./project.js";
import { stopCall } from "./questions.js";

/** Well inside the hosts' own limits, so that the person hears the cause from us. */
const PATIENCE_MS = 20_000;

function print(said: HookAnswer): void {
  if (Object.keys(said).length > 0) process.stdout.write(`${JSON.stringify(maskCredentialsIn(said))}\n`);
}

/** With no ledger, nobody knows what is forbidden or done already. So a call that cannot be undone waits for the person. */
function withoutLedger(event: HookEvent, { host }: HookOptions, cause: string): HookAnswer {
  if (!isBeforeCall(event)) return {};
  const call = parseCall({ name: event.tool_name, input: event.tool_input });
  const roots = [event.cwd, process.cwd()].flatMap((from) => [from, rootOf(locateForAgent(undefined, from))]);
  const list =
    roots.map((root) => irreversibleIn(root).entries).find((entries) => entries !== IRREVERSIBLE) ?? IRREVERSIBLE;
  if (!isIrreversible(list, call) && !claimsAuthority(call)) return {};
  const reason =
    "This call cannot be undone, and could not be checked against the user's rules or earlier calls. Only the user can let it through, or run it.";
  return stopCall(hostOf(event, host), event, [reason, cause]);
}

/**
 * Hosts read an answer only after exit code 0, and take 2 as an order to block. So a host's event always gets 0,
 * and input that is no event gets 1. Some refuse a call whose hook fails in any way, so what looks like a call gets 0.
 */
function fail(input: Loose, event: HookEvent | undefined, options: HookOptions, cause: string): number {
  const systemMessage = `reliance: the ${event ? `${event.hook_event_name} ` : ""}hook failed. ${excerpt(cause, 1000)}`;
  warn(systemMessage);
  if (!event) return isFromGuest(input) || "tool_name" in input || "toolName" in input ? 0 : 1;
  const name = event.hook_event_name;
  const lost = name === "SessionStart" || name === "SubagentStart" ? "The project's rules could not be loaded." : "";
  print({
    systemMessage,
    ...tellModel(name, [lost && `${systemMessage} ${lost} Tell the user.`]),
    ...withoutLedger(event, options, systemMessage),
  });
  return 0;
}

/** Answers the event on standard input, and gives the exit code. */
export async function runHook(options: HookOptions, reading = readJson("-")): Promise<number> {
  let input: Loose = {};
  let event: HookEvent | undefined;
  const giveUp = (): never => {
    const cause = event ? "The ledger is locked, or a probe is slow." : "Standard input did not end.";
    // A transaction is all or nothing, so ending here damages nothing.
    return process.exit(fail(input, event, options, `It gave up after ${PATIENCE_MS / 1000} seconds. ${cause}`));
  };
  watchOutput();
  noteInvocation(options);
  const timer = setTimeout(giveUp, PATIENCE_MS);
  try {
    const given = await reading;
    // A wrong flag is reported as input that is no event.
    hostOf({}, options.host);
    input = fieldsOf(given);
    const isGuest = isFromGuest(input);
    if (isGuest && input.hook_event_name !== "SessionStart") return 0;
    event = parseEvent(given);
    if (event) print(await answer(event, { ...options, isGuest, here: process.cwd() }));
    return 0;
  } catch (error) {
    return fail(input, event, options, messageOf(error));
  } finally {
    clearTimeout(timer);
  }
}
