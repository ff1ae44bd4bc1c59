import pLimit from "p-limit";
import { outranks } from "../model/authority.js";
import { getOrMake } from "../model/collections.js";
import type { Checked } from "../model/commands.js";
import { refuse } from "../model/errors.js";
import { canonical } from "../model/json.js";
import type { Probe, Sighting } from "../model/probe.js";
import { quote } from "../model/wording.js";
import { olderFormatOf } from "../rules/decide/adoption.js";
import { noteSighting } from "../rules/decide/sightings.js";
import type { Handle } from "./handle.js";
import { checkProbe, look } from "./probes/look.js";
import { outsideSteps } from "./steps/nesting.js";

const AT_ONCE = 16;

type Looker = (id: string | undefined, probe: Probe, confined: boolean) => Promise<Sighting>;

/** Looks at a bounded number of targets at once, and at each only once, however many items share it. */
export function looker({ surroundings, writer: { view } }: Handle): Looker {
  const limit = pLimit(AT_ONCE);
  const looks = new Map<string, Promise<Sighting>>();
  return async (id, probe, confined) => {
    const storedIn = id === undefined ? id : olderFormatOf(view, id, probe);
    const sighting = await getOrMake(looks, canonical([probe, confined, storedIn]), () =>
      limit(() => outsideSteps(() => look(probe, { ...surroundings, confined }, { storedIn }))),
    );
    if (id === undefined || !storedIn || sighting.outcome !== "found" || !sighting.former) return sighting;
    const { wideningOf } = await import("../../upgrade/fingerprints.js");
    return { ...sighting, widen: (isNewProbe) => wideningOf(view, id, sighting, isNewProbe) };
  };
}

/** Gives each command that has a probe its first look. A proposal's probes are only checked. */
export async function withSightings(handle: Handle, commands: readonly Checked[]): Promise<Checked[]> {
  const confined = outranks("user", handle.actor.authority);
  for (const command of commands.flatMap((each): readonly Checked[] =>
    each.op === "propose" ? each.commands : [each],
  )) {
    if ("probe" in command && command.probe) await checkProbe(command.probe, { ...handle.surroundings, confined });
  }
  const lookAt = looker(handle);
  return Promise.all(
    commands.map(async (command) => {
      if (!("probe" in command) || !command.probe) return command;
      if (command.id) handle.looks.written.add(command.id);
      return { ...command, sighting: await lookAt(command.id, command.probe, confined) };
    }),
  );
}

/** Reads the file of a probed item, and puts what it found on record, so that `version` stands for these very bytes. */
export async function readProbed(handle: Handle, node: number): Promise<{ text?: string; version?: number }> {
  const { writer, actor, surroundings } = handle;
  const { view } = writer;
  for (;;) {
    const { probe, confined = false, seq } = view.records.get(node);
    if (probe?.type !== "file")
      refuse("invalid", `${quote(view.id(node))} has no file probe, so there is nothing to read.`);
    const pieces: Buffer[] = [];
    const sighting = await look(probe, { ...surroundings, confined }, { pieces });
    const { value: version } = await writer.write(actor, (context) => {
      // Someone may have looked later than we did. Read again rather than put older news over theirs.
      if (view.records.get(node).seq !== seq) return undefined;
      noteSighting(context, node, sighting);
      return view.records.get(node).version;
    });
    if (version === undefined) continue;
    return {
      version,
      text: sighting.outcome === "found" ? new TextDecoder().decode(Buffer.concat(pieces)) : undefined,
    };
  }
}
