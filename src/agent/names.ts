import { countFitting } from "../core/model/collections.js";
import { digest, type Json } from "../core/model/json.js";
import type { Item, Ledger } from "../index.js";

// The ids of what is recorded as it happens. Ledgers hold them, so their spelling cannot change.

/** What tells one session's items from those of others. */
export interface Names {
  readonly session: string;
  /** Prompts are numbered from 1, so that a session's can be found without reading the whole ledger. */
  prompt(number: number): string;
  isOwn(id: string): boolean;
}

export const shortDigest = (value: unknown, length = 8): string => digest(value).slice(0, length);

/** For a piece of work in an agent framework. A retry has new call ids, so its effects go by their position. */
export class RunNames implements Names {
  constructor(
    readonly run: string,
    readonly conversation?: string,
  ) {}

  get isChat(): boolean {
    return this.conversation !== undefined;
  }

  get session(): string {
    return this.isChat ? `chat:${this.conversation}` : `run:${this.run}`;
  }

  /** `after` is the prompt that it answers, where there is one. */
  reply(text: string, after?: string): string {
    return `${after ? `${after}:` : `${this.run}/`}reply-${shortDigest(text, 12)}`;
  }

  prompt(number: number): string {
    return `${this.conversation ?? this.run}/prompt-${number}`;
  }

  /** In a conversation the answers to one lookup are numbered, since each replaces the last. */
  answer(tool: string, input: Json, number: number): string {
    return `${this.conversation}/${tool}/answer-${shortDigest(input)}-${number}`;
  }

  effect(tool: string, position: number): string {
    return `${this.run}/${tool}/${position}`;
  }

  /** For a run whose name another conversation has used. */
  effectApart(tool: string, position: number): string {
    return `${this.conversation ?? "run"}/${this.effect(tool, position)}`;
  }

  /** The same answer again is a repeat, unless another has come in between. */
  result(tool: string, input: Json, text: string, hasFailed: boolean, number = 1): string {
    return `${this.ownRun}/${tool}/result-${shortDigest([input, text, hasFailed], 12)}${number > 1 ? `-${number}` : ""}`;
  }

  handoff(receiver: string, task: string): string {
    return `${this.ownRun}/${receiver}/handoff-${shortDigest(task, 12)}`;
  }

  isOwn(id: string): boolean {
    return id.startsWith(`${this.run}/`);
  }

  /** The name of the run, told apart from those of other conversations. */
  get ownRun(): string {
    const prefix = this.conversation === undefined ? "" : `${this.conversation}/`;
    return this.run.startsWith(prefix) ? this.run : prefix + this.run;
  }
}

/** The items that have the ids `idOf(1)`, `idOf(2)` and so on. */
export const numbered = (ledger: Ledger, idOf: (number: number) => string): Item[] =>
  Array.from({ length: lastNumber(ledger, idOf) }, (_, at) => ledger.get(idOf(at + 1)) as Item);

/** How many such items there are, given that there are `least`. It looks at a few of them, however many that is. */
export function lastNumber(ledger: Ledger, idOf: (number: number) => string, least = 0): number {
  const exists = (past: number): boolean => ledger.get(idOf(least + past + 1)) !== undefined;
  let most = 0;
  while (exists(most)) most = 2 * most + 1;
  return least + countFitting(most, exists);
}

/** The item for some words of one message, which a later one corrects. */
export const valueId = (messageId: string, words: string, laterId: string): string =>
  `${messageId}:value-${shortDigest([words.toLowerCase(), laterId])}`;

export const isValue = (id: string): boolean => /:value-[0-9a-f]{8}$/.test(id);

/** The item that enters a chat among its user's. */
export const membershipOf = (conversation: string): string => `${conversation}/user`;

/** The item for what the agent said last before a prompt. */
export const replyBefore = (promptId: string): string => `${promptId}:reply`;

/** Whether an item stands for something that a session has read, and of which only a digest is kept. */
export const isSeen = (id: string): boolean => id.startsWith("seen:");
