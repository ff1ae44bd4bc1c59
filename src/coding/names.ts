// The ids of what the hooks record. Ledgers hold them, so their spelling cannot change.
import type { ToolCall } from "../agent/action.js";
import { isDerived } from "../agent/ids.js";
import { type Names, shortDigest } from "../agent/names.js";
import type { Item } from "../index.js";

/** A call, with the host's id for it if the host gives one. */
export interface HostCall extends ToolCall {
  readonly callId?: string;
}

const HOSTED = /^(?:prompt|edit|call|read):/;

/** Whether an id is that of a coding host's prompt, edit or call, in any session. */
export const isHosted = (id: string): boolean => HOSTED.test(id);

/** Whether the hooks made an item, of any kind. Its id means nothing to a reader. */
export const isMadeByHooks = (id: string): boolean => isHosted(id) || /^(?:file|seen|written|last-run):/.test(id);

/** For a session of a coding host. */
export class HostNames implements Names {
  readonly #key: string;

  /** A session is known by the host's id for it, by one of its prompts, or by its name in the ledger. */
  constructor(session: string | { readonly promptId: string } | { readonly name: string }) {
    if (typeof session === "string") this.#key = shortDigest(session);
    else this.#key = ("name" in session ? session.name : session.promptId).split(":")[1];
  }

  get session(): string {
    return `host:${this.#key}`;
  }

  get cursor(): string {
    return `cursor:${this.#key}`;
  }

  /** How the ids of the files that it has read begin. */
  get seen(): string {
    return `seen:${this.#key}`;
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

export const FILE = "file:";
export const WRITTEN = "written:";
export const LAST_RUN = "last-run:";

export const isFileId = (id: string): boolean => id.startsWith(FILE);

/** The file that an item stands for, if a session recorded it. */
export function fileOf({ id, probe }: Pick<Item, "id" | "probe">): string | undefined {
  return isFileId(id) && probe?.type === "file" ? id.slice(FILE.length) : undefined;
}
