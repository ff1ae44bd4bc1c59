import { refuse } from "../../model/errors.js";
import * as field from "../../model/fields.js";
import type { Item, Kind } from "../../model/item.js";
import { parse } from "../../model/parse.js";
import type { ScopeInput } from "../../model/scope.js";
import { quote } from "../../model/wording.js";
import { itemAt } from "../../reads/items.js";
import { isPresent } from "../../state/record.js";
import { markAsOurs } from "../closure/values.js";
import type { Handle } from "../handle.js";
import { loadProbes } from "../recheck.js";
import { checkNow, isSchema, type Schema } from "./schema.js";
import type { StepRun } from "./step-run.js";

/** Which items `use.all` gives. A field that is left out fits every item. */
export interface Wanted {
  readonly kind?: Kind;
  readonly prefix?: string;
  readonly scope?: ScopeInput;
}

/** Reads items for a step, which then relies on what it was given, and on what was not there. */
export interface UseItem {
  /** The item, with its `data` checked and typed by a Standard Schema. */
  <Data>(item: string | Item<unknown>, schema: Schema<Data>): Item<Data>;
  <Data>(item: Item<Data>): Item<Data>;
  <Data = Item["data"]>(id: string): Item<Data>;
  /** The items that match and are not withdrawn or gone, in order of id. The step relies on there being no others. */
  all<Data = Item["data"]>(wanted: Wanted, schema?: Schema<Data>): readonly Item<Data>[];
  /** The item, or `undefined` if it is missing, withdrawn or gone. The step relies on either answer. */
  maybe<Data = Item["data"]>(id: string, schema?: Schema<Data>): Item<Data> | undefined;
  /** The text of the file that an item's probe watches. The step relies on exactly those bytes. */
  read(id: string | Item<unknown>): Promise<string>;
}

export function useFor(handle: Handle, run: StepRun): UseItem {
  const { view } = handle.writer;
  const step = quote(run.id);

  function idOf(wanted: string | Item<unknown>): string {
    run.checkRunning();
    if (wanted instanceof Promise) refuse("invalid", `${step} uses a promise.`, "Await it first.");
    const id = typeof wanted === "string" ? wanted : wanted?.id;
    if (typeof id !== "string" || (typeof wanted !== "string" && !Number.isInteger(wanted.version))) {
      refuse("invalid", "use takes an id, or an item as it was read.");
    }
    if (id === run.id) refuse("invalid", `${step} cannot use itself. Its last result is in "previous".`);
    // An absence is stored under the id, so it must be one that could be stored.
    return view.ids.find(id) === undefined ? parse(field.id, id, "use") : id;
  }

  // `ids.map(use)` passes a position, which is no schema.
  function checked(item: Item<unknown>, schema: unknown): Item<unknown> {
    if (schema === undefined || typeof schema === "number") return item;
    if (!isSchema(schema)) refuse("invalid", "The second argument of use must be a Standard Schema, as Zod makes.");
    return Object.freeze({ ...item, data: checkNow(schema, item.data, `${quote(item.id)}, which ${step} uses,`) });
  }

  function use(wanted: string | Item<unknown>, schema?: unknown): Item<unknown> {
    const id = idOf(wanted);
    const node = run.find(id) ?? run.refuseUse(id);
    const item = typeof wanted === "string" ? itemAt(view, node) : wanted;
    run.pin(id, item.version);
    return checked(item, schema);
  }

  function all(wanted: Wanted, schema?: Schema): readonly Item<unknown>[] {
    run.checkRunning();
    const nodes = run.all(parse(field.selector, wanted, "use.all"));
    return Object.freeze(nodes.map((node) => checked(itemAt(view, node), schema)));
  }

  function maybe(wanted: string, schema?: Schema): Item<unknown> | undefined {
    const id = idOf(wanted);
    const record = view.recordOf(id);
    if (record && isPresent(record)) return use(id, schema);
    run.find(id);
    return undefined;
  }

  async function read(wanted: string | Item<unknown>): Promise<string> {
    const id = idOf(wanted);
    const node = view.ids.find(id);
    const { readProbed } = await loadProbes();
    const { text, version } = node === undefined ? {} : await readProbed(handle, node);
    run.checkRunning();
    // The item that the step was handed may be older than these bytes.
    run.wrote(id);
    const usable = run.find(id) ?? run.refuseUse(id);
    run.pin(id, version ?? view.records.get(usable).version);
    return text ?? refuse("unsupported", `${step} reads ${quote(id)}, whose file cannot be read.`);
  }

  return markAsOurs(Object.assign(use, { all, maybe, read })) as UseItem;
}
