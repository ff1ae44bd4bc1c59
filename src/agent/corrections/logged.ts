import type { Command } from "../../core/model/commands.js";
import type { Pin } from "../../core/model/item.js";
import type { Action } from "../calls/action.js";
import type { Memory } from "../inference/memory.js";
import type { Standing } from "../inference/standing.js";
import type { Instructions } from "../instructions.js";
import { pinTo, proposalOf, ruleRevision, valueRecord, valueRevision } from "./commands.js";
import type { Correction, Dialogue, RuleCorrection, Statement, ValueCorrection, Work } from "./dialogue.js";
import { repeatsIn } from "./repeats.js";

/** The commands for some corrections, and the pins that earlier calls turn out to have needed. */
export interface Amendments {
  readonly commands: Command[];
  readonly pins: (readonly [callId: string, pin: Required<Pin>])[];
}

const VALUES_KEPT = 100;

/** The corrections in a transcript, which has no ledger to hold what has been corrected so far. */
export class LoggedCorrections {
  readonly #memory: Memory;
  readonly #standing: Standing;
  readonly #instructions: Instructions;
  #values: Statement[] = [];
  readonly #earlier = new Map<string, string[]>();

  constructor(memory: Memory, standing: Standing, instructions: Instructions) {
    this.#memory = memory;
    this.#standing = standing;
    this.#instructions = instructions;
  }

  get dialogue(): Dialogue {
    const { turns, work } = this.#memory;
    const rules = this.#standing.rules.map(({ id, text, messageId }) => ({
      id,
      text,
      order: turns.find((turn) => turn.id === messageId)?.order ?? 0,
      earlier: this.#earlier.get(id),
    }));
    return { turns, work, rules, values: this.#values };
  }

  /** Proposes what a call suggests by repeating an earlier one. */
  proposedBy(call: Action): Amendments {
    const { turns, work } = this.#memory;
    const amendments: Amendments = { commands: [], pins: [] };
    for (const correction of repeatsIn(call, { turns, work, rules: [], values: [] })) {
      this.#singleOut(correction, amendments);
      const { id: messageId, source } = correction.now.turn;
      amendments.commands.push(proposalOf(valueRevision(correction, source), messageId, false));
    }
    return amendments;
  }

  /** Makes the revisions that a judge has found. */
  revised(corrections: readonly Correction[], source?: string): Amendments {
    const amendments: Amendments = { commands: [], pins: [] };
    for (const correction of corrections) {
      if ("rule" in correction) this.#reviseRule(correction, amendments, source);
      else this.#reviseValue(correction, amendments, source);
    }
    return amendments;
  }

  #reviseRule({ rule: { id, text }, now, work }: RuleCorrection, amendments: Amendments, source?: string): void {
    const earlier = this.#earlier.get(id) ?? [];
    if (text === now.text) return;
    // A later version may be only a proposal in the ledger, and so cannot be pinned.
    if (earlier.length === 0) amendments.pins.push(...pinsFor(work, pinTo({ id, version: 1, text })));
    amendments.commands.push({ ...ruleRevision(id, now.text, now.turn.id), unverified: true, source });
    this.#earlier.set(id, [...earlier, text]);
    this.#instructions.reword({ id, text: now.text, messageId: now.turn.id });
  }

  #reviseValue(correction: ValueCorrection, amendments: Amendments, source?: string): void {
    const { id, was, now } = correction;
    const { text = was?.text as string, earlier = [] } = this.#values.find((value) => value.id === id) ?? {};
    if (text === now.text) return;
    this.#singleOut(correction, amendments, { text, version: earlier.length + 1 });
    amendments.commands.push(valueRevision(correction, source));
    const others = this.#values.filter((value) => value.id !== id).slice(-VALUES_KEPT);
    this.#values = [...others, { id, text: now.text, order: now.turn.order, earlier: [...earlier, text] }];
  }

  #singleOut(
    { id, was, work }: ValueCorrection,
    { commands, pins }: Amendments,
    wording = { text: was?.text as string, version: 1 },
  ): void {
    if (was && wording.version === 1) commands.push(valueRecord(id, was, { source: was.turn.source }));
    pins.push(...pinsFor(work, pinTo({ id, ...wording })));
    this.#memory.outdateCalls(work.map((call) => call.id));
  }
}

const pinsFor = (work: readonly Work[], pin: Required<Pin>): Amendments["pins"] => work.map(({ id }) => [id, pin]);
