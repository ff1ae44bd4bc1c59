import type { Checked } from "../model/commands.js";
import { hasCode, RelianceError, refuse } from "../model/errors.js";
import type { Repair } from "../model/repair.js";
import type { Deciding } from "../rules/decide/context.js";
import { decideAll } from "../rules/decide/decide.js";
import { followClock } from "../rules/decide/leases.js";
import { probedBeneath } from "../rules/decide/probed.js";
import { guarded } from "../rules/decide/proposals.js";
import type { Written } from "../writer/writer.js";
import { throughGate } from "./gate.js";
import type { Handle } from "./handle.js";
import { loadProbes, recheck } from "./recheck.js";
import { inServedSession } from "./served-session.js";
import { asOf, noteWriting } from "./steps/reads.js";

function hasProbe(command: Checked): boolean {
  return command.op === "propose" ? command.commands.some(hasProbe) : "probe" in command && command.probe !== undefined;
}

/** All that runs the host's code or looks outside, done before the lock is taken. */
export async function admit(handle: Handle, commands: readonly Checked[]): Promise<readonly Checked[]> {
  const { gate, actor } = handle;
  const admitted: Checked[] = [];
  try {
    for (const command of commands) admitted.push(gate ? await throughGate(gate, command, actor) : command);
  } catch (error) {
    if (error instanceof RelianceError) error.command = admitted.length;
    throw error;
  }
  return commands.some(hasProbe) ? (await loadProbes()).withSightings(handle, admitted) : admitted;
}

/** Writes what `plan` makes of the admitted commands. Writes take hold in the order of their calls. */
export async function submitWith<Value>(
  handle: Handle,
  commands: readonly Checked[],
  plan: (context: Deciding, admitted: readonly Checked[]) => Value,
  givenSeen?: number,
): Promise<Written<Value>> {
  const { writer, actor, intake, gate } = handle;
  const known = asOf(handle, givenSeen);
  for (const command of commands) noteWriting(handle, command);
  const scoped = inServedSession(handle);
  const write = (admitted: readonly Checked[]): Promise<Written<Value>> =>
    writer
      .write(actor, (context) => plan(checkSeen(context), guarded(admitted.map(scoped), givenSeen)), known)
      .catch((error) => followClockAfter(handle, commands, error));
  // Whoever carries an effect out themselves must not do so on a file that has changed, either.
  const probed: string[] = [];
  for (const command of commands)
    if (command.op === "intend") for (const id of probedBeneath(writer, command)) probed.push(id);
  if (!gate && intake.isIdle && probed.length === 0 && !commands.some(hasProbe)) return write(commands);
  const { written } = await intake.run(async () => {
    if (probed.length > 0) await recheck(handle, probed, { background: true });
    return { written: write(await admit(handle, commands)) };
  });
  return written;
}

/** A refusal undoes what its transaction did to a lease from before the clock was set back, so that is done again. */
async function followClockAfter(handle: Handle, commands: readonly Checked[], refusal: unknown): Promise<never> {
  if (hasCode(refusal, "lease") || hasCode(refusal, "in-doubt")) {
    const follow = (context: Deciding): void => {
      for (const command of commands) if ("id" in command && command.id) followClock(context, command.id);
    };
    await handle.writer.write(handle.actor, follow, { background: true }).catch(() => {});
  }
  throw refusal;
}

export function checkSeen(context: Deciding): Deciding {
  const last = context.draft.stamp.seq - 1;
  if (context.seen > last) refuse("invalid", `seen is ${context.seen}, and history ends at ${last}.`);
  return context;
}

export async function submit(handle: Handle, commands: readonly Checked[], seen?: number): Promise<Repair> {
  return (await submitWith(handle, commands, decideAll, seen)).repair;
}
