import type * as z from "zod";
import { lazily } from "./collections.js";
import type { Command } from "./commands.js";
import type { Json } from "./json.js";

/** What a family reads from: a ledger's handle, or a view. */
export interface BookmarkReader {
  bookmark(name: string): Json | undefined;
  bookmarks(prefix: string): Readonly<Record<string, Json>>;
}

/**
 * Bookmarks that are named `prefix` and then a key, such as `sweep:docs/`, and that all hold one shape of value. Anyone
 * can write a bookmark, so a value that does not fit the schema reads as missing.
 */
export class BookmarkFamily<Value> {
  readonly #prefix: string;
  readonly #schema: () => z.ZodType<Value, Value>;
  /** A stored value is frozen, so a long list is checked once, however often it is read. */
  readonly #checked = new WeakSet<object>();

  /** The schema is built when a value is first read, so a hook pays only for the families that it meets. */
  constructor(prefix: string, makeSchema: () => z.ZodType<Value, Value>) {
    this.#prefix = prefix;
    this.#schema = lazily(makeSchema);
  }

  name(key = ""): string {
    return this.#prefix + key;
  }

  /** The value as it is stored: the schema only checks, and fills in no default. */
  get(reader: BookmarkReader, key = ""): Value | undefined {
    const value = reader.bookmark(this.name(key));
    return this.#fits(value) ? value : undefined;
  }

  /** The values whose keys begin with `keyPrefix`, by key, in the order of their keys. */
  all(reader: BookmarkReader, keyPrefix = ""): Map<string, Value> {
    const found = new Map<string, Value>();
    for (const [name, value] of Object.entries(reader.bookmarks(this.name(keyPrefix)))) {
      if (this.#fits(value)) found.set(name.slice(this.#prefix.length), value);
    }
    return found;
  }

  /** The command that stores a value, for `ledger.apply`. `null` removes the bookmark. */
  set(value: Value | null, key = ""): Extract<Command, { op: "bookmark" }> {
    return { op: "bookmark", name: this.name(key), value };
  }

  #fits(value: unknown): value is Value {
    if (value === undefined) return false;
    if (this.#checked.has(value as object)) return true;
    // Compiling a checker takes longer than the few checks that it would serve.
    if (!this.#schema().safeParse(value, { jitless: true }).success) return false;
    if (typeof value === "object") this.#checked.add(value as object);
    return true;
  }
}
