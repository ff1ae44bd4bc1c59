import { randomUUID } from "node:crypto";
import { types } from "node:util";
import { isCredential, withoutPassword } from "../../platform/credential-names.js";
import { digest128, functionText } from "./code.js";
import { accessOf } from "./files.js";
import type { Callable } from "./inspector.js";
import { NATIVE } from "./origin.js";
import type { Outlet } from "./outputs.js";
import { Getter, type ValuePlace } from "./places.js";
import { isList, seedOf, seedOfWhole } from "./seeds.js";
import { recalledText, rememberText } from "./tables.js";
import { isBareData, isCollection, isObject } from "./values.js";
import { UNCOUNTED, type Walk } from "./walk.js";
import { type PlaceRole, placeRoleOf } from "./write-kinds.js";

/** A value that is made of others: what sort it is, and its parts, each with a text that goes before it. */
interface Composite {
  readonly identity: object;
  readonly sort: string;
  readonly parts: readonly (readonly [lead: string, part: ValuePlace])[];
}

/** A longer text is replaced by its digest, so that an object which many others share costs little in each. */
const LONGEST = 400;
/** In objects or elements. */
const LARGE = 50;

const shortened = (text: string): string => (text.length > LONGEST ? `#${digest128(text)}` : text);

/** Gives values texts that are the same for equal ones, however deep they are, and whether or not they share parts. */
export class Contents {
  readonly #walk: Walk;
  /** The values are only written to a file, as a log is, so what the script put in the step's own lists does not count. */
  readonly #isSaved: boolean;
  readonly #texts = new Map<object, string>();

  constructor(walk: Walk, isSaved: boolean) {
    this.#walk = walk;
    this.#isSaved = isSaved;
  }

  textOf(place: ValuePlace): string {
    const table = isObject(place.value) && !place.isWritten ? place.value : undefined;
    const recalled = table && recalledText(table, this.#walk.writes);
    if (recalled) return recalled;
    const known = this.#texts.size;
    const text = this.#describe(place);
    const size = this.#texts.size - known + (Array.isArray(table) ? table.length : 0);
    if (table && size > LARGE) rememberText(table, text, this.#walk.writes);
    return text;
  }

  #describe(root: ValuePlace): string {
    const stack: { identity: object; parts: Composite["parts"]; next: number; text: string }[] = [];
    for (let opened = this.#tryToOpen(root); ; ) {
      if (typeof opened !== "string") {
        // This is what a way back to the object finds.
        this.#texts.set(opened.identity, `^${stack.length}`);
        stack.push({ identity: opened.identity, parts: opened.parts, next: 0, text: `${opened.sort}(` });
      } else if (stack.length === 0) return opened;
      const top = stack[stack.length - 1];
      if (typeof opened === "string") top.text += `${opened},`;
      if (top.next < top.parts.length) {
        const [lead, part] = top.parts[top.next++];
        top.text += lead;
        opened = this.#tryToOpen(part);
      } else {
        opened = shortened(`${top.text})`);
        this.#texts.set(top.identity, opened);
        stack.pop();
      }
    }
  }

  #tryToOpen(place: ValuePlace): string | Composite {
    try {
      return this.#open(place);
    } catch {
      // A proxy may refuse to be listed.
      return this.#walk.skip(place);
    }
  }

  /** The text of a value, or its parts. */
  #open(place: ValuePlace): string | Composite {
    const [walk, { writes }] = [this.#walk, this.#walk];
    const { value, label, holder, key } = place;
    walk.noteGapAt(place);
    // The length of a log is a counter. The size of a set tells whether an entry was there already.
    if ((key === "length" || key === "size") && isCollection(holder) && writes.covers(holder))
      return key === "size" ? this.#open({ value: holder, label, readAs: "entry" }) : walk.skip(place);
    if (place.isWritten) {
      const seeded = this.#seeded(place);
      return seeded ? this.#open(seeded) : walk.skip(place);
    }
    if (isCredential(place.seenBy ? label : key, value)) return walk.skip(place);
    if (typeof value === "string") return shortened(JSON.stringify(withoutPassword(value)));
    if (!isObject(value)) return typeof value === "bigint" ? `${value}n` : String(value);
    if (value instanceof Getter) return walk.enter({ value: value.fn, label }, value.receiver);
    // The whole environment differs from one shell to the next.
    if (value === process.env || value === globalThis) return walk.skip(place);
    if (writes.covers(value)) return this.#isSaved ? walk.skip(place) : this.#openGrowing(place, value);
    // The first two are where Node and the script are.
    return value === process.argv ? JSON.stringify(process.argv.slice(2)) : this.#openObject(place, value);
  }

  /** A place that the step writes to, with what the script put there. Nothing, if that does not count here. */
  #seeded(place: ValuePlace): ValuePlace | undefined {
    const { holder, key, label, value, readAs } = place;
    const kinds = this.#walk.writes.storedAt(holder, key);
    // The `messages[0]` that the script began with is the same whatever steps add after it.
    const isFirst = readAs === "whole" && Array.isArray(holder) && Number(key) < seedOfWhole(holder).firstLength;
    if (!kinds && isFirst && !this.#walk.writes.storedIn(holder)?.has("taken"))
      return { value: seedOfWhole(holder).cells[Number(key)], label };
    // Which key is written to is not known, so the whole object stands for this one.
    if (!kinds) return { value: holder, label, readAs };
    const held = () => (kinds.has("tally") && typeof value === "number" ? [value] : seedOf(place).cells);
    const role = this.#noteRead(place, "one", placeRoleOf(kinds, held));
    if (role === "own" || role === "cache") return undefined;
    return { ...place, value: seedOf(place).cells[0], isWritten: false };
  }

  /** The same for an object that the step adds to or takes from. */
  #openGrowing(place: ValuePlace, holder: object): string | Composite {
    const { label } = place;
    const { cells } = seedOfWhole(holder);
    const isValue = (at: number): boolean => isList(holder) || at % 2 === 1;
    const kinds = this.#walk.writes.storedIn(holder) ?? new Set();
    const role = this.#noteRead(
      place,
      "whole",
      placeRoleOf(kinds, () => cells.filter((_, at) => isValue(at))),
    );
    if (role === "own" || role === "cache") return this.#walk.skip(place);
    const parts = cells.map((value, at): [string, ValuePlace] => {
      return ["", { value, label, holder, key: !isList(holder) && isValue(at) ? cells[at - 1] : undefined }];
    });
    return this.#texts.get(holder) ?? { identity: holder, sort: "seeds", parts };
  }

  /** Gives the role that a written place has in this read of it, and tells its outlet. */
  #noteRead(place: ValuePlace, extent: Outlet["extent"], written: PlaceRole): PlaceRole {
    const { readAs, holder, value } = place;
    const container = extent === "whole" ? value : holder;
    let role = written;
    // A table that is only asked whether it has an entry is a set, whatever it holds.
    const { gotFrom, writes } = this.#walk;
    if (role === "cache" && readAs && writes.covers(container) && !gotFrom.has(container)) role = "carried";
    // Only a step that looks entries up is none the worse for those that other steps have added.
    if (role === "cache" && extent === "whole" && readAs !== "entry") role = "input";
    const isOutlet = role === "carried" ? readAs !== undefined : role === "cache" && extent === "whole";
    const outlet = this.#walk.outletAt(place, extent, isOutlet);
    if (outlet && outlet.role !== "cache") outlet.role = role;
    return role;
  }

  #openObject(place: ValuePlace, value: object): string | Composite {
    const [walk, { label, holder, key }] = [this.#walk, place];
    const nature = walk.values.natureOf(value);
    const known = this.#texts.get(value);
    switch (nature.is) {
      case "ours":
        return UNCOUNTED;
      case "item":
        walk.items.add(nature.item);
        return `item ${JSON.stringify(nature.item.id)}`;
      case "iterator":
        // Nobody can see what it will give without using it up, so the step is never reused.
        return randomUUID();
      case "promise":
        walk.promises.set(value as Promise<unknown>, label);
        return "promise";
      case "unseen": {
        const fn = typeof value === "function" ? (value as Callable) : undefined;
        const wrapped =
          fn && !(place.isGlobal && walk.values.originOf(fn).from === NATIVE) ? walk.values.wrappedBy(fn) : [];
        if (fn && accessOf(fn, walk.values).reads) walk.fileReaders.set(label, place.isHeard === true);
        const name = walk.skip(place) + walk.values.nameOf(value);
        return [...wrapped.map((each) => walk.enter({ value: each, label })), name].join(" ");
      }
      case "standing for":
        if (!isObject(nature.value)) return this.#open({ ...place, value: nature.value });
        return known ?? { identity: value, sort: "", parts: [["", { value: nature.value, label, isGlobal: true }]] };
    }
    if (typeof value === "function") {
      const call = isObject(holder) ? walk.enter(place, { value: holder, label }, [], key) : walk.enter(place);
      return known ? call : { identity: value, sort: call, parts: this.#fieldsOf(place, value) };
    }
    if (known !== undefined) return known;
    if (!isCollection(value)) return { identity: value, sort: "", parts: this.#fieldsOf(place, value) };
    const parts = Array.from(types.isMap(value) ? [...value].flat(1) : value, (element, at): [string, ValuePlace] => {
      const written = walk.writes.has(value, String(at)) && { holder: value, key: String(at), isWritten: true };
      return ["", { value: element, label, isGlobal: place.isGlobal, ...written }];
    });
    return { identity: value, sort: Array.isArray(value) ? "list" : types.isMap(value) ? "map" : "set", parts };
  }

  #fieldsOf(place: ValuePlace, holder: object): [string, ValuePlace][] {
    const [{ values, writes, places }, { label }] = [this.#walk, place];
    const line = isBareData(holder) ? [] : [...values.lineOf(holder)];
    const isClass = typeof holder === "function" && functionText(holder as Callable).startsWith("class");
    const names = new Set(Object.keys(holder));
    for (const name of line.length > 0 || isClass ? values.privatesOf(holder).keys() : []) names.add(name);
    for (const prototype of line) for (const name of Object.getOwnPropertyNames(prototype)) names.add(name);
    if (typeof holder !== "function") for (const name in holder) names.add(name);
    // An earlier run may have deleted it.
    for (const name of writes.keysOf(holder)) if (typeof name === "string") names.add(name);

    const parts = [...names].sort().flatMap((name): [string, ValuePlace][] => {
      const found = places.enter(place, name, label);
      // An instance's methods are gone through, and read by name what they need of its logs and its other state.
      if (line.length > 0 && (found?.isWritten || writes.covers(found?.value))) return [];
      const part = found?.isWritten ? this.#seeded(found) : found;
      // A class is no method of its instances. JSON leaves out what is undefined, so a stored result lacks it.
      if (name === "constructor" && line.length > 0) return [["new", { value: part?.value, label }]];
      return part?.value === undefined ? [] : [[`${JSON.stringify(name)}:`, part]];
    });
    return isClass ? [...parts, ["extends", { value: Object.getPrototypeOf(holder), label, isGlobal: true }]] : parts;
  }
}
