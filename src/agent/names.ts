import { digest, type Json } from "../core/model/json.js";
import type { Item, Ledger } from "../index.js";
import type { ToolCall } from "./calls/action.js";
import { isDerived } from "./ids.js";

// The ids of what is recorded as it happens. Ledgers hold them, so their spelling cannot change.

/** What tells one session's items from those of others. */
export interface Names {
  /** Prompts are numbered from 1, so that a session's can be found without reading the whole ledger. */
  prompt(number: number): string;
  isOwn(id: string): boolean;
}

/** A call, with the host's id for it if the host gives one. */
export interface HostCall extends ToolCall {
  readonly callId?: string;
}

export const shortDigest = (value: unknown, length = 8): string => digest(value).slice(0, length);

const HOSTED = /^(?:prompt|edit|call|read):/;

/** Whether an id is that of a coding host's prompt, edit or call, in any session. */
export const isHosted = (id: string): boolean => HOSTED.test(id);

/** For a session of a coding host. */
export class HostNames implements Names {
  readonly #key: string;

  /** A session is known by its id, or by one of its prompts. */
  constructor(session: string | { readonly promptId: string }) {
    this.#key = typeof session === "string" ? shortDigest(session) : session.promptId.split(":")[1];
  }

  get cursor(): string {
    return `cursor:${this.#key}`;
  }

  prompt(number: number): string {
    return `prompt:${this.#key}:${number}`;
  }

  /** Some providers number their calls from 1 again, so one name may be needed several times. */
  call({ callId, name, input }: HostCall, number = 1): string {
    return `call:${this.#key}:${callId || shortDigest([name, input])}${number > 1 ? `:${number}` : ""}`;
  }

  /** A host's log spells a patch otherwise than its hook does, so an edit is found by the start of its id. */
  edits(callId?: string): string {
    return `edit:${this.#key}:${callId ? `${callId}:` : ""}`;
  }

  edit({ callId, input }: HostCall, files: readonly string[]): string {
    return this.edits(callId) + shortDigest([input, files]);
  }

  isOwn(id: string): boolean {
    return isHosted(id) ? id.includes(`:${this.#key}:`) : !isDerived(id);
  }
}

/** For a piece of work in an agent framework. A retry has new call ids, so its effects go by their position. */
export class RunNames implements Names {
  readonly conversation?: string;
  readonly #run: string;

  constructor(run: string, conversation?: string) {
    this.#run = run;
    this.conversation = conversation;
  }

  prompt(number: number): string {
    return `${this.conversation ?? this.#run}/prompt-${number}`;
  }

  /** In a conversation the answers to one lookup are numbered, since each replaces the last. */
  answer(tool: string, input: Json, number: number): string {
    return `${this.conversation}/${tool}/answer-${shortDigest(input)}-${number}`;
  }

  effect(tool: string, position: number): string {
    return `${this.#run}/${tool}/${position}`;
  }

  /** The same answer again is a repeat, and another answer corrects nothing. */
  result(tool: string, input: Json, text: string, hasFailed: boolean): string {
    return `${this.#run}/${tool}/result-${shortDigest([input, text, hasFailed], 12)}`;
  }

  handoff(receiver: string, task: string): string {
    return `${this.#run}/${receiver}/handoff-${shortDigest(task, 12)}`;
  }

  isOwn(id: string): boolean {
    return id.startsWith(`${this.#run}/`);
  }
}

/** The items that have the ids `idOf(1)`, `idOf(2)` and so on. */
export function numbered(ledger: Ledger, idOf: (number: number) => string): Item[] {
  const items: Item[] = [];
  for (let item = ledger.get(idOf(1)); item; item = ledger.get(idOf(items.length + 1))) items.push(item);
  return items;
}

/** How many such items there are. It looks at a few of them, however many that is. */
export function lastNumber(ledger: Ledger, idOf: (number: number) => string): number {
  let [found, missing] = [0, 1];
  while (ledger.get(idOf(missing))) [found, missing] = [missing, missing * 2];
  while (missing - found > 1) {
    const middle = (found + missing) >>> 1;
    if (ledger.get(idOf(middle))) found = middle;
    else missing = middle;
  }
  return found;
}

/** The item for some words of one message, which a later one corrects. */
export const valueId = (messageId: string, words: string, laterId: string): string =>
  `${messageId}:value-${shortDigest([words.toLowerCase(), laterId])}`;

export const isValue = (id: string): boolean => /:value-[0-9a-f]{8}$/.test(id);

/** The item for what the agent said last before a prompt. */
export const replyBefore = (promptId: string): string => `${promptId}:reply`;

const FILE = "file:";

export const fileId = (name: string): string => FILE + name;

/** The file that an item stands for, if a session recorded it. */
export function fileOf({ id, probe }: Pick<Item, "id" | "probe">): string | undefined {
  return id.startsWith(FILE) && probe?.type === "file" ? id.slice(FILE.length) : undefined;
}
