import { types } from "node:util";
import type { Code } from "./code.js";
import { unwrapped } from "./disk-calls.js";
import type { Callable, Variables } from "./inspector.js";
import { isBareData, isObject, type Values } from "./values.js";
import type { StepWrites } from "./writes.js";

/** A value, and where it was found. */
export interface ValuePlace {
  readonly value: unknown;
  /** The path as the code spells it. It holds no data. */
  readonly label: string;
  /** The object that has it, or a text that stands for its variable's declaration. */
  readonly holder?: unknown;
  readonly key?: unknown;
  /** It is part of the language or the runtime, so nobody needs to be told that it is not seen. */
  readonly isGlobal?: boolean;
  /** The step writes to it, or to something on the way to it. */
  readonly isWritten?: boolean;
  /** It is a function of `node:fs`, and the code calls it through our wrapper. */
  readonly isHeard?: boolean;
  /** Of a variable, whose name is its label: a function that closes over it. */
  readonly seenBy?: Callable;
  /** That function's, as they were when the variable was read. */
  readonly scopes?: readonly Variables[];
  /** The code names it, and reads all of it or looks an entry up. Absent for a mere part of what the code names. */
  readonly readAs?: "whole" | "entry";
}

/** A property's name, if that is known before the code runs. One that is worked out, as in `docs[id]`, may have a path. */
export interface Key {
  readonly name?: PropertyKey;
  readonly isComputed?: boolean;
  readonly path?: Path;
}

/** An expression such as `config.model`, as far as it can be followed. It ends in `key`, which is one of `owner`'s. */
export interface Path {
  readonly place: ValuePlace;
  /** The keys that could not be followed from `place`. */
  readonly rest: readonly Key[];
  readonly owner?: Path;
  readonly key?: Key;
}

/** One call of a function, with as many of its arguments as are known before it runs. */
export interface KnownCall {
  readonly fn: Callable;
  readonly code: Code;
  readonly label: string;
  readonly receiver?: ValuePlace;
  readonly values: readonly (ValuePlace | undefined)[];
  /** The name under which it was found in an object, when no code was seen to call it. */
  readonly member?: unknown;
}

/** In place of the value of a getter of the user's. */
export class Getter {
  readonly fn: Callable;
  readonly receiver: ValuePlace;

  constructor(fn: Callable, receiver: ValuePlace) {
    this.fn = fn;
    this.receiver = receiver;
  }
}

/** Where a module's file is. `import.meta` does not count either, so a checkout can be moved. */
const WHEREABOUTS = new Set(["__dirname", "__filename", "require"]);
const LONGEST_LABEL = 80;

export const pathTo = (place: ValuePlace | undefined): Path | undefined => place && { place, rest: [] };

/** The value at a path, if all of it can be followed and the step leaves it alone. */
export function placeAt(path: Path | undefined, { evenIfWritten = false } = {}): ValuePlace | undefined {
  return path?.rest.length === 0 && (evenIfWritten || !path.place.isWritten) ? path.place : undefined;
}

export function keyFrom(path: Path | undefined): Key {
  const { value = {} } = placeAt(path) ?? {};
  return {
    path,
    isComputed: true,
    name: isObject(value) ? undefined : typeof value === "symbol" ? value : String(value),
  };
}

export function labelOf({ label }: ValuePlace, { name, isComputed, path }: Key): string {
  const isWord = /^#?[A-Za-z_$][\w$]*$/.test(String(name));
  const key = isComputed ? `[${path?.place.label || "…"}]` : isWord ? `.${String(name)}` : `[${JSON.stringify(name)}]`;
  // A compiler turns an imported name into a property of one that it makes up.
  return (label + key).replace(/^(import_\w+|__vi\w+_import_\d+__)\./, "").slice(0, LONGEST_LABEL);
}

/** Follows paths through the values that a function closes over. It runs none of the user's code. */
export class Places {
  readonly #values: Values;
  readonly #writes: StepWrites;

  constructor(values: Values, writes: StepWrites) {
    this.#values = values;
    this.#writes = writes;
  }

  variable(fn: Callable, name: string): ValuePlace | undefined {
    if (WHEREABOUTS.has(name)) return undefined;
    const scope = this.#values.scopeOf(fn, name);
    const value = Reflect.get(scope?.object ?? globalThis, name);
    if (!scope) return this.#checked({ value, label: name, holder: globalThis, key: name, isGlobal: true });
    // The inspector gives copies of scopes, so a variable is known by its name, where it is, and what it holds.
    const { location, scopes } = this.#values.internalsOf(fn);
    const holder = `${location?.scriptId} ${scope.description} ${name}`;
    return this.#checked({ value, label: name, holder, key: value, seenBy: fn, scopes });
  }

  extend(owner: Path, key: Key): Path {
    const from = placeAt(owner);
    const place = from && key.name !== undefined && this.enter(from, key.name, labelOf(from, key));
    return place ? { place, rest: [], owner, key } : { place: owner.place, rest: [...owner.rest, key], owner, key };
  }

  /** What a collection's own method, such as `get`, gives for a key that is known. */
  lookUp(owner: Path, method: string, { place: asked }: Path): Path {
    const { value: holder, label } = owner.place;
    const isWritten = Array.isArray(holder) ? this.#writes.covers(holder) : this.#writes.has(holder, asked.value);
    const value = Object(holder)[method](asked.value);
    const place = { value, label: `${label}.${method}(${asked.label})`, holder, key: asked.value, isWritten };
    return { place, rest: [], owner, key: { name: asked.value as PropertyKey, isComputed: true } };
  }

  /** One property. Nothing, if the value counts only as a whole. */
  enter(from: ValuePlace, key: PropertyKey, label: string): ValuePlace | undefined {
    const { value: holder } = from;
    const at = (value: unknown): ValuePlace =>
      this.#checked({ value, label, holder, key, isGlobal: from.isGlobal && holder !== process });
    if (holder === undefined || holder === null) return at(undefined);
    if (!isObject(holder) || holder instanceof Getter || !this.#hasPaths(holder, key)) return undefined;
    try {
      const { value, get } = this.#values.propertyOf(holder, key) ?? {};
      // Zod 3 keeps a constant default in a function of its own.
      const isWrapped = key === "defaultValue" && typeof value === "function" && !this.#values.isUsers(value);
      if (!get) return at(isWrapped ? (this.#values.scopeOf(value, "def")?.object.def ?? value) : value);
      if (this.#values.isUsers(get)) return { value: new Getter(get, from), label };
      // Zod 4's getter would call a function that makes up a new default each time.
      const given = key === "defaultValue" && this.#values.scopeOf(get, key);
      return at(given ? given.object[key] : Reflect.get(holder, key));
    } catch {
      // An import that is not ready yet, say. The step would throw too.
      return at(undefined);
    }
  }

  /** The objects that a path may lead to. `rows[i].seen = true` writes to each row's `seen`, and to no more of it. */
  targetsOf({ place, rest }: Path): object[] {
    let places = [place];
    for (const { name } of rest) {
      const namesIn = ({ value }: ValuePlace): PropertyKey[] =>
        name === undefined ? Object.keys(Object(value)) : [name];
      places = places.flatMap((from) => namesIn(from).flatMap((each) => this.enter(from, each, "") ?? []));
    }
    return places.map(({ value }) => value).filter(isObject);
  }

  #hasPaths(value: object, key: PropertyKey): boolean {
    if (value === process) return key === "env" || key === "argv";
    if (value === process.env || value === globalThis) return true;
    const { is } = this.#values.natureOf(value);
    if (is !== "unseen" || typeof value === "function" || types.isProxy(value)) return is === "open";
    // What a package's object has as plain data of its own, as a reply has its `rows`, is data like any other.
    const { enumerable, get, value: data } = Object.getOwnPropertyDescriptor(value, key) ?? {};
    return enumerable === true && !get && (!isObject(data) || Array.isArray(data) || isBareData(data));
  }

  #checked(place: ValuePlace): ValuePlace {
    const { holder, key, value } = place;
    if (typeof value === "function" && unwrapped.has(value))
      return { ...place, value: unwrapped.get(value), isHeard: true };
    if (!this.#writes.has(holder, key)) return place;
    // A write to some key or other replaces no private field, and no method that an object inherits.
    const isSpared =
      !this.#writes.storedAt(holder, key) &&
      (String(key).startsWith("#") || (typeof value === "function" && !Object.hasOwn(Object(holder), key as string)));
    return isSpared ? place : { ...place, isWritten: true };
  }
}
