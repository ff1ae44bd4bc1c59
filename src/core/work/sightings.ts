import pLimit from "p-limit";
import { outranks } from "../model/authority.js";
import type { Checked } from "../model/commands.js";
import { canonical } from "../model/json.js";
import type { Probe, Sighting } from "../model/probe.js";
import type { Handle } from "./handle.js";
import { checkProbe, look } from "./probes/look.js";
import { outsideSteps } from "./steps/nesting.js";

const AT_ONCE = 16;

/** Looks at a bounded number of targets at once, and at each only once, however many items share it. */
export function looker({ surroundings }: Handle): (probe: Probe, confined: boolean) => Promise<Sighting> {
  const limit = pLimit(AT_ONCE);
  const looks = new Map<string, Promise<Sighting>>();
  return (probe, confined) => {
    const key = canonical([probe, confined]);
    if (!looks.has(key))
      looks.set(
        key,
        limit(() => outsideSteps(() => look(probe, surroundings, { confined }))),
      );
    return looks.get(key) as Promise<Sighting>;
  };
}

/** Gives each command that has a probe its first look. A proposal's probes are only checked. */
export async function withSightings(handle: Handle, commands: readonly Checked[]): Promise<Checked[]> {
  const confined = outranks("user", handle.actor.authority);
  for (const command of commands.flatMap((each): readonly Checked[] =>
    each.op === "propose" ? each.commands : [each],
  )) {
    if ("probe" in command && command.probe) await checkProbe(command.probe, handle.surroundings, { confined });
  }
  const lookAt = looker(handle);
  for (const command of commands)
    if ("probe" in command && command.probe && command.id) handle.looks.written.add(command.id);
  return Promise.all(
    commands.map(async (command) =>
      "probe" in command && command.probe ? { ...command, sighting: await lookAt(command.probe, confined) } : command,
    ),
  );
}
