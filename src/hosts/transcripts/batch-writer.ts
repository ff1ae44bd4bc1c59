import { fieldsOf } from "../../agent/loose.js";
import type { Command, Ledger, Repair } from "../../index.js";

/** A longer run takes several transactions, so that memory holds the draft of only one, and other writers get their turn. */
const COMMANDS_PER_WRITE = 500;

const dataOf = (command: Command) => fieldsOf(command.op === "record" && command.data);

/** Writes commands in transactions of about one size, so that short chats share one, and a long run takes several. */
export class BatchWriter {
  /** Of each write so far. */
  readonly repairs: Repair[] = [];
  readonly ledger: Ledger;
  #pending: Command[] = [];

  constructor(ledger: Ledger) {
    this.ledger = ledger;
  }

  async add(commands: readonly Command[]): Promise<void> {
    this.#pending = this.#pending.concat(commands);
    if (this.#pending.length >= COMMANDS_PER_WRITE) await this.flush();
  }

  /** Writes what is pending, if a run with these steps goes on from one that came before, and so must find it on record. */
  async flushBefore(stepIds: readonly string[]): Promise<void> {
    if (this.#pending.length === 0) return;
    const ids = new Set(stepIds);
    const isShared = this.#pending.some((command) => command.op === "record" && ids.has(command.id as string));
    if (isShared || stepIds.some((id) => this.ledger.get(id)?.session)) await this.flush();
  }

  /**
   * What a step shows is written only with that step, so a transaction ends between steps: before a message, whose
   * rules follow it, or after a call or a result, whose corrections and outcome come first. A run that is cut off there
   * leaves what a shorter copy of its file would.
   */
  async flush(): Promise<void> {
    const commands = this.#pending.splice(0);
    for (let start = 0, end = 0; start < commands.length; start = end) {
      // A short remainder goes with the part before it.
      end = commands.length - start < 2 * COMMANDS_PER_WRITE ? commands.length : start + COMMANDS_PER_WRITE;
      while (end < commands.length && !dataOf(commands[end]).speaker && !dataOf(commands[end - 1]).tool) end++;
      this.repairs.push(await this.ledger.apply(commands.slice(start, end)));
    }
  }
}
