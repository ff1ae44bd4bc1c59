import { hash } from "node:crypto";
import { parseArgs, types } from "node:util";
import type { Item } from "../../model/item.js";
import { essenceOf, isAgentsModel, isLangChainModel } from "./frameworks.js";
import { type Callable, type Internals, pathOfScript, type V8Inspector, type Variables } from "./inspector.js";
import { type CodeOrigin, NATIVE, originAt } from "./origin.js";

/** What an object or a function is, to a step that closes over it. */
export type ValueNature =
  /** Plain data, or a function or an instance of the user's. Paths lead into it. */
  | { readonly is: "open" }
  /** It counts as this other value. */
  | { readonly is: "standing for"; readonly value: unknown }
  | { readonly is: "item"; readonly item: Item }
  | { readonly is: "promise" | "iterator" }
  /** The ledger, or a step's `use`. What passes through them is seen as the step runs. */
  | { readonly is: "ours" }
  | { readonly is: "unseen" };

const OURS = new WeakSet<object>();
const [OPEN, UNSEEN] = [{ is: "open" }, { is: "unseen" }] as const;
const ORIGINS = new WeakMap<Callable, CodeOrigin>();
/** The functions that close over nothing but their module. */
const AT_TOP = new WeakMap<Callable, Internals["location"]>();
/** Finding one pauses the program, which takes milliseconds. */
const RECEIVERS = new WeakMap<Callable, object>();
const WRAPPED = new WeakMap<Callable, Callable[]>();
const MOST_WRAPPERS = 64;

export function markAsOurs<T extends object>(value: T): T {
  OURS.add(value);
  return value;
}

export function isObject(value: unknown): value is object {
  return (typeof value === "object" && value !== null) || typeof value === "function";
}

export function isCollection(value: unknown): value is unknown[] | Map<unknown, unknown> | Set<unknown> {
  return Array.isArray(value) || types.isMap(value) || types.isSet(value);
}

function looksLikeItem(value: object): value is Item {
  return "provenance" in value && "version" in value && "authority" in value && Object.isFrozen(value);
}

/** Most objects are, and need no closer look. */
export function isBareData(value: object): boolean {
  if (typeof value === "function" || types.isProxy(value) || Object.getPrototypeOf(value) !== Object.prototype)
    return false;
  return !("provenance" in value || "_zod" in value || "modelId" in value);
}

/** A package may keep the function that it was given, or the options that hold it. */
function withOptions(value: unknown): unknown[] {
  if (!isObject(value) || !isBareData(value)) return [value];
  return Object.values(Object.getOwnPropertyDescriptors(value)).map((property) => property.value);
}

/** An instance of a class with no methods, such as LangChain's `Document`, is data. */
function isRecord(value: object): boolean {
  const prototype = Object.getPrototypeOf(value);
  const isBare = Object.getPrototypeOf(prototype) === Object.prototype && Reflect.ownKeys(prototype).length === 1;
  return isBare && Object.values(value).every((field) => typeof field !== "function");
}

function ofBuiltIn(value: object): unknown {
  // It reads them without being given them.
  if (value === parseArgs) return process.argv;
  // As an effect's stored result has it, so that the run which made it and the next agree.
  if (types.isDate(value)) return value.toJSON();
  if (types.isRegExp(value) || value instanceof URLSearchParams) return String(value);
  if (Object.prototype.toString.call(value).startsWith("[object Intl."))
    return Object(value).resolvedOptions?.() ?? String(value);
  if (types.isNativeError(value)) return [value.name, value.message];
  if (types.isBoxedPrimitive(value)) return value.valueOf();
  if (types.isAnyArrayBuffer(value)) return hash("sha256", new Uint8Array(value));
  return ArrayBuffer.isView(value) ? hash("sha256", value as Uint8Array) : undefined;
}

/** Tells what values are, and looks into them. It serves one reading, since variables change. */
export class Values {
  readonly #inspector?: V8Inspector;
  readonly #isItem: (item: Item) => boolean;
  readonly #internals = new Map<Callable, Internals>();
  readonly #modules = new Map<string, Variables>();
  readonly #privates = new Map<object, Map<string, PropertyDescriptor>>();
  readonly #natures = new Map<object, ValueNature>();
  /** The package that the step itself is in, if any. Its code counts as the user's. */
  home?: string;

  constructor(inspector: V8Inspector | undefined, isItem: (item: Item) => boolean) {
    this.#inspector = inspector;
    this.#isItem = isItem;
  }

  internalsOf(fn: Callable): Internals {
    const known = this.#internals.get(fn);
    if (known) return known;
    // The inspector copies a module's variables for each function, which in a bundle are thousands.
    const location = AT_TOP.get(fn);
    const module = location && this.#modules.get(location.scriptId);
    const internals = module ? { scopes: [module], location } : (this.#inspector?.internalsOf(fn) ?? { scopes: [] });
    const outermost = internals.scopes.at(-1);
    if (internals.location && outermost?.description === "Module") {
      this.#modules.set(internals.location.scriptId, outermost);
      if (internals.scopes.length === 1) AT_TOP.set(fn, internals.location);
    }
    this.#internals.set(fn, internals);
    return internals;
  }

  scopeOf(fn: Callable, name: string): Variables | undefined {
    return this.internalsOf(fn).scopes.find(({ object }) => Object.hasOwn(object, name));
  }

  /** The `this` of an arrow function, if that can be found. */
  thisOf(arrow: Callable): object | undefined {
    const { location } = this.internalsOf(arrow);
    const found = RECEIVERS.get(arrow) ?? (location && this.#inspector?.lexicalThis(arrow, location));
    if (found) RECEIVERS.set(arrow, found);
    return found;
  }

  originOf(fn: Callable): CodeOrigin {
    if (!this.#inspector) return { from: NATIVE };
    const known = ORIGINS.get(fn);
    if (known) return known;
    const { location, bound } = this.internalsOf(fn);
    const origin = bound ? this.originOf(bound.target) : originAt(this.#inspector, location);
    ORIGINS.set(fn, origin);
    return origin;
  }

  /** The path of the file that a function is in. */
  fileOf(fn: Callable): string {
    const { location } = this.internalsOf(fn);
    return pathOfScript((location && this.#inspector?.script(location.scriptId).url) ?? "");
  }

  /** What tells one of a package's functions, or one sort of its instances, from another. A variable may be renamed. */
  nameOf(value: object): string {
    const fn = typeof value === "function" ? value : Object.getPrototypeOf(value)?.constructor;
    if (typeof fn !== "function" || types.isProxy(fn)) return "";
    return this.originOf(fn).source ?? String(fn.name);
  }

  isUsers(value: unknown): value is Callable {
    return typeof value === "function" && [undefined, this.home].includes(this.originOf(value as Callable).from);
  }

  natureOf(value: object): ValueNature {
    if (Array.isArray(value) || isBareData(value)) return OPEN;
    let nature = this.#natures.get(value);
    try {
      nature ??= this.#examine(value);
    } catch {
      // A client may throw when it is asked for something that it lacks.
      nature = UNSEEN;
    }
    if (nature !== OPEN) this.#natures.set(value, nature);
    return nature;
  }

  /** The prototypes of an object that the user wrote, nearest first. */
  *lineOf(value: object): Generator<object> {
    for (
      let at = Object.getPrototypeOf(value);
      at && this.isUsers(Object.hasOwn(at, "constructor") && at.constructor);
    ) {
      yield at;
      at = Object.getPrototypeOf(at);
    }
  }

  propertyOf(value: object, key: PropertyKey): PropertyDescriptor | undefined {
    const isPrivate = typeof key === "string" && key.startsWith("#");
    if (isPrivate && this.privatesOf(value).has(key)) return this.privatesOf(value).get(key);
    if (types.isProxy(value)) return { value: Reflect.get(value, key) };
    for (let at: object | null = value; at; at = Object.getPrototypeOf(at)) {
      const property = Object.getOwnPropertyDescriptor(at, key);
      if (property) return property;
    }
    return undefined;
  }

  privatesOf(value: object): Map<string, PropertyDescriptor> {
    const privates = this.#privates.get(value) ?? this.#inspector?.privatesOf(value) ?? new Map();
    this.#privates.set(value, privates);
    return privates;
  }

  /** The user's functions inside one that a package made, as a wrapper for retries or tracing does. */
  wrappedBy(wrapper: Callable): Callable[] {
    const known = WRAPPED.get(wrapper);
    if (known) return known;
    const met = new Set([wrapper]);
    for (const fn of met) {
      if (this.isUsers(fn)) continue;
      // The outermost scope is the package's module.
      const made = this.internalsOf(fn)
        .scopes.filter(({ description }) => description !== "Script")
        .slice(0, -1);
      for (const value of made.flatMap(({ object }) => Object.values(object)).flatMap(withOptions)) {
        if (typeof value === "function" && met.size < MOST_WRAPPERS) met.add(value as Callable);
      }
    }
    const wrapped = [...met].filter((fn) => this.isUsers(fn));
    WRAPPED.set(wrapper, wrapped);
    return wrapped;
  }

  /** The AI SDK's `wrapLanguageModel` keeps its middleware in a closure, and that of default settings keeps them in another. */
  #withMiddleware(model: object): unknown {
    const { doGenerate } = Object(model);
    const made =
      typeof doGenerate === "function" && !this.isUsers(doGenerate) && this.scopeOf(doGenerate, "wrapGenerate")?.object;
    if (!made) return undefined;
    const { transformParams, wrapGenerate, wrapStream } = made;
    const settings =
      typeof transformParams === "function" &&
      !this.isUsers(transformParams) &&
      this.scopeOf(transformParams as Callable, "settings")?.object.settings;
    return [essenceOf(model), made.model, transformParams, wrapGenerate, wrapStream, settings];
  }

  #examine(value: object): ValueNature {
    if (OURS.has(value)) return { is: "ours" };
    if (types.isProxy(value)) return typeof value === "function" ? UNSEEN : OPEN;
    if (types.isModuleNamespaceObject(value)) return OPEN;
    if (types.isPromise(value)) return { is: "promise" };
    if (looksLikeItem(value) && this.#isItem(value)) return { is: "item", item: value };
    const prototype = Object.getPrototypeOf(value);
    const isPlain = prototype === null || prototype === Object.prototype;
    // A model of the user's own making answers by its code.
    if (isLangChainModel(value) && this.isUsers(value.constructor)) return OPEN;
    const essence = ofBuiltIn(value) ?? this.#withMiddleware(value) ?? essenceOf(value);
    if (essence !== undefined) return { is: "standing for", value: essence };
    if (typeof value === "function") return this.isUsers(value) ? OPEN : UNSEEN;
    if (isPlain || isCollection(value) || this.isUsers(value.constructor)) return OPEN;
    if (typeof Object(value).next === "function" && (Symbol.iterator in value || Symbol.asyncIterator in value))
      return { is: "iterator" };
    if (Symbol.iterator in value) return UNSEEN;
    // From `Object.create`, or another realm.
    if (value.constructor?.name === "Object" || isRecord(value)) return OPEN;
    if (isAgentsModel(value)) {
      return { is: "standing for", value: Object(value)._model ?? this.privatesOf(value).get("#model")?.value };
    }
    // A URL, a decimal or a date of some package's.
    const json = Object(value).toJSON?.();
    return json === undefined || isObject(json) ? UNSEEN : { is: "standing for", value: json };
  }
}
