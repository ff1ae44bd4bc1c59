import { addIfNew } from "../model/collections.js";
import type { Command, Recording } from "../model/commands.js";
import { defined } from "../model/json.js";
import { type Action, actionOf, type IsEffect } from "./calls/action.js";
import { IRREVERSIBLE } from "./calls/irreversible.js";
import { idsOf } from "./ids.js";
import { keysSoughtBy } from "./inference/recall.js";
import type { Compaction } from "./instructions.js";
import { Recorder } from "./recorder.js";
import type { Transcript } from "./transcript.js";
import type { Twin } from "./twins.js";

/** The commands that record a run, and what its compactions lost. */
export interface Extraction {
  readonly commands: Command[];
  readonly compactions: Compaction[];
}

/** Feeds a whole transcript to a recorder. `twins` holds, by a step's own id, the item that stands for it already. */
export function extractionOf(
  transcript: Transcript,
  isEffect?: IsEffect,
  twins: ReadonlyMap<string, Twin> = new Map(),
): Extraction {
  const { steps } = transcript;
  const ids = idsOf(transcript);
  const actions = steps.map((step, at) =>
    step.type === "call" ? actionOf(step, twins.get(ids[at])?.isEffect ? () => true : isEffect) : undefined,
  );
  const recorder = new Recorder({ sought: keysSoughtBy(actions) });
  const commands: Command[] = [];
  const callPositions = new Map<string, number>();
  const seen = new Set<string>();

  steps.forEach((step, at) => {
    // Hosts sometimes write a line twice.
    if (!addIfNew(seen, ids[at])) return;
    const twin = twins.get(ids[at]);
    const id = twin?.id ?? ids[at];
    if (step.type === "call") {
      // The hooks go by the project's own list, so a call that they recorded is irreversible whatever it runs.
      const irreversible = twin?.isHooked ? [...IRREVERSIBLE, step.name] : undefined;
      const { item, others } = recorder.call(id, step, actions[at] as Action, irreversible);
      callPositions.set(id, commands.length);
      commands.push(item, ...others);
    } else if (step.type === "result") {
      const { item, others } = recorder.result(id, step);
      // The effect is born with its outcome. The `settle` is for a ledger where a shorter copy left it in doubt.
      for (const command of others) {
        if (command.op !== "settle") continue;
        const position = callPositions.get(command.id) as number;
        const ending = defined({ phase: command.phase, error: command.error });
        commands[position] = { ...commands[position], ...ending } as Recording;
      }
      commands.push(...others, item);
    } else if (step.speaker === "agent" && steps[at + 1]?.type === "call" && steps[at + 1].source === step.source) {
      recorder.aside(step);
    } else {
      const { item, others } = recorder.message(id, step, twin?.rules);
      for (const command of [item, ...others]) commands.push(command);
    }
  });
  return { commands, compactions: recorder.compactions };
}
