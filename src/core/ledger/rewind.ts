import * as z from "zod";
import type { Checked } from "../model/commands.js";
import { refuse } from "../model/errors.js";
import * as field from "../model/fields.js";
import { canonical, defined } from "../model/json.js";
import { parse } from "../model/parse.js";
import type { Repair } from "../model/repair.js";
import { quote } from "../model/wording.js";
import type { Deciding } from "../rules/decide/context.js";
import { type Reversal, rewindTo } from "../rules/decide/rewind.js";
import { throughGate } from "../work/gate.js";
import type { Handle } from "../work/handle.js";
import { viewAt } from "./past.js";

/** How to rewind. */
export interface RewindOptions {
  /** Why the work since is given up. Briefs repeat it. */
  readonly reason?: string;
  /** Return the `Repair`, and write nothing. As with `whatIf`, the gate is not asked. */
  readonly dryRun?: boolean;
  /** Refuse with `conflict` if an event after this position named an item that the rewind would change. */
  readonly ifSeq?: number;
}

const options = z.strictObject({
  reason: field.text.optional(),
  dryRun: z.boolean().optional(),
  ifSeq: field.seq.optional(),
});

/** Undoes a draft that cannot be written yet. With no commands for the gate, the past must be read again. */
class NotYet {
  constructor(readonly unasked: readonly Checked[]) {}
}

/** The commands that a reversal amounts to, since those are what a gate knows how to judge. */
function commandsFor({ view, draft }: Deciding, event: Reversal): Checked[] {
  const { id, reason } = event;
  if (event.type === "rewound") return [{ op: "retract", id, reason }];
  const { text, data, force, scope, retraction, disputes, unverified } = event;
  const old = draft.before.get(view.node(id));
  const isCleared =
    (old?.retraction && !retraction) ||
    (old?.unverified && !unverified) ||
    (old?.disputes?.length ?? 0) > (disputes?.length ?? 0);
  return [
    defined({ op: "revise", id, text, data, force, scope, reason }),
    ...(isCleared ? [{ op: "confirm", id, reason } as const] : []),
    ...(retraction && !old?.retraction ? [{ op: "retract", id, reason } as const] : []),
  ];
}

export async function rewindLedger(
  { writer, actor, gate }: Handle,
  seq: number,
  given: RewindOptions = {},
): Promise<Repair> {
  const { dryRun, ...request } = parse(options, given, "rewind");
  const accepted = new Set<string>();
  for (;;) {
    await writer.catchUp();
    const readAt = writer.view.seq;
    const past = await viewAt(writer, seq);
    const plan = (context: Deciding): void => {
      const { lastEvents, records } = context.view;
      // What was read before a redaction must not be written after it.
      if (lastEvents.after(readAt).some((node) => records.get(node).redacted)) throw new NotYet([]);
      const reversals = rewindTo(context, past, request);
      if (!gate || dryRun) return;
      const commands = reversals.flatMap((event) => commandsFor(context, event));
      const unasked = commands.filter((command) => !accepted.has(canonical(command)));
      if (unasked.length > 0) throw new NotYet(unasked);
    };
    try {
      if (!dryRun) return (await writer.write(actor, plan)).repair;
      await writer.catchUp();
      return writer.preview(actor, plan);
    } catch (error) {
      if (!(error instanceof NotYet)) throw error;
      for (const command of error.unasked) {
        if (gate && (await throughGate(gate, command, actor)) !== command) {
          refuse("authority", `The write gate holds what ${quote(actor.name)} writes, and a rewind cannot be held.`);
        }
        accepted.add(canonical(command));
      }
    }
  }
}
