// Each file that a session has read is an observation of that session's, so what it writes afterwards is under it.

import { join } from "node:path";
import * as z from "zod";
import { fieldsOf } from "../../agent/loose.js";
import { BookmarkFamily } from "../../core/model/bookmarks.js";
import { isWithdrawn } from "../../core/model/item.js";
import { meets } from "../../core/model/scope.js";
import type { Command, Item, Ledger, Repair } from "../../index.js";
import { checkoutKey, type Folder, scopeOf, sharedName } from "../folder.js";
import { type HostNames, WRITTEN } from "../names.js";
import { FileItems } from "./file-items.js";
import { digestOf, hasStamp, isDocument, stampOf } from "./tree.js";

/** `digest` is null for a file that is gone. `news` is there until the model reads a changed file again. */
type SeenContent = { readonly digest: string | null; readonly news?: "untold" | "told" };

/** What a session's item says of a file. While the file has the `stamp`, it has that digest, and need not be read. */
export type SeenFile = SeenContent & { readonly name: string; readonly stamp?: string };

/** By checkout, the ids of the documents that the user pointed the latest sessions to. */
const SPECS = new BookmarkFamily("specs:", () => z.array(z.string()));
const LABEL = "The file ";
const MOST_SPECS = 20;

export const fileSeen = ({ text }: Pick<Item, "text">): string => text.slice(LABEL.length);
export const contentSeen = ({ data }: { data?: unknown }): SeenContent => fieldsOf(data) as SeenContent;
const isKept = ({ status, redacted }: Item): boolean => !isWithdrawn(status) && !redacted;

export class SeenFiles extends FileItems {
  /** The one that read them. */
  readonly session: string;
  /** By name, as of `#seq`. A long session has read thousands, so one hook hands them on to the next. */
  readonly #files = new Map<string, SeenFile>();
  #seq?: number;
  /** By name, what each file held when it was last read from the disk. */
  readonly #stamped = new Map<string, Pick<SeenFile, "stamp" | "digest">>();

  constructor(ledger: Ledger, folder: Folder, names: HostNames) {
    super(ledger, folder, `${names.seen}:`);
    this.session = names.session;
  }

  /** Takes over an earlier hook's `files`. Without the position that they show, only their stamps are of use. */
  takeOver(files: readonly SeenFile[], seq?: number): void {
    for (const file of files) this.#stamped.set(file.name, file);
    for (const file of seq === undefined ? [] : files) this.#files.set(file.name, file);
    this.#seq = seq;
  }

  get files(): SeenFile[] {
    const [ledger, prefix, scope] = [this.ledger, this.idOf(""), scopeOf(this.folder)];
    const fresh =
      this.#seq === undefined
        ? ledger.items({ session: this.session, prefix })
        : ledger.changesSince(this.#seq).flatMap(({ id }) => (id.startsWith(prefix) && ledger.get(id)) || []);
    this.#seq = ledger.seq;
    for (const item of fresh) {
      const name = item.id.slice(prefix.length);
      if (isKept(item) && meets(item.scope, scope)) this.#files.set(name, { ...contentSeen(item), name });
      else this.#files.delete(name);
    }
    return Array.from(this.#files.values(), (file) => {
      const { stamp, digest } = this.#stamped.get(file.name) ?? {};
      return { ...file, stamp: digest === file.digest ? stamp : undefined };
    });
  }

  get names(): string[] {
    return this.files.map(({ name }) => name);
  }

  items(isWanted = (_file: SeenFile): boolean => true): Item[] {
    return this.files.flatMap((file) => (isWanted(file) && this.get(file.name)) || []);
  }

  /** The files that someone else has changed, and of which the model has not heard. */
  get untold(): Item[] {
    return this.items(({ news }) => news === "untold");
  }

  /** The files that may no longer be as they are on record. */
  get touched(): Item[] {
    return this.items((file) => !hasStamp(this.folder, file));
  }

  /** Work that was done from a document that the user named outlasts its session. */
  get specs(): Item[] {
    const ids = SPECS.get(this.ledger, checkoutKey(this.folder)) ?? [];
    return ids.flatMap((id) => this.ledger.get(id) ?? []).filter(isKept);
  }

  /** Notes that the model has these files as they are now. What it has read or changed itself lists nothing. */
  async note(names: readonly string[], isAskedFor = (_name: string): boolean => false): Promise<void> {
    const commands = names.flatMap((name): Command[] => {
      const [id, known, data] = [this.idOf(name), this.get(name), { digest: this.#digestOf(name) }];
      if (known)
        return known.authority === "tool" && !isWithdrawn(known.status) ? [this.#revising(known, data, false)] : [];
      const marks = { authority: "tool", session: this.session, scope: scopeOf(this.folder) } as const;
      return data.digest ? [{ op: "record", kind: "observation", id, text: LABEL + name, data, ...marks }] : [];
    });
    const specs = names.filter((name) => isDocument(name) && isAskedFor(name)).map((name) => this.idOf(name));
    if (specs.length > 0) {
      const value = [...new Set([...specs, ...this.specs.map(({ id }) => id)])].slice(0, MOST_SPECS);
      commands.push(SPECS.set(value, checkoutKey(this.folder)));
    }
    await this.apply(commands);
  }

  /**
   * Finds what someone else has changed among these files. `isRestoring` says that the agent's own use of git may have
   * taken back its own writing, or brought back a content that it knows.
   */
  async look(items: readonly Item[], isRestoring = false): Promise<Repair | undefined> {
    const commands = items.flatMap((item) => {
      const name = fileSeen(item);
      const digest = this.#digestOf(name);
      if (item.authority !== "tool" || digest === contentSeen(item).digest) return [];
      const had = this.ledger
        .versions(item.id)
        .map(contentSeen)
        .filter(({ news }) => !news);
      if (digest === had.at(-1)?.digest) return this.#revising(item, { digest }, contentSeen(item).news !== undefined);
      const isWritten = this.ledger.get(WRITTEN + sharedName(this.folder, name))?.session === item.session;
      if (isRestoring && !contentSeen(item).news && (isWritten || had.some((each) => each.digest === digest))) {
        return this.#revising(item, { digest }, false);
      }
      return this.#revising(item, { digest, news: "untold" }, this.#hasWorkUnder(item));
    });
    return this.apply(commands);
  }

  /** Notes that the model has been told of these changes. */
  async noteTold(items: readonly Item[]): Promise<void> {
    const commands = items.map((item) => this.#revising(item, { ...contentSeen(item), news: "told" }, false));
    await this.apply(commands);
  }

  /** Whether the session that read a file has written any other file since it first did. */
  #hasWorkUnder(item: Item): boolean {
    const { seq } = this.ledger.versions(item.id)[0].provenance;
    const itself = WRITTEN + sharedName(this.folder, fileSeen(item));
    return this.ledger
      .items({ session: item.session, prefix: WRITTEN })
      .some(({ id, status, underRules = 0 }) => id !== itself && !isWithdrawn(status) && underRules >= seq);
  }

  #digestOf(name: string): string | null {
    // The stamp is taken first, so that a write during the reading shows the next time.
    const stamped = { stamp: stampOf(join(this.folder.root, name)), digest: digestOf(this.folder, name) };
    this.#stamped.set(name, stamped);
    return stamped.digest;
  }

  #revising({ id }: Item, data: SeenContent, material: boolean): Command {
    return { op: "revise", id, data, material, authority: "tool" };
  }
}
