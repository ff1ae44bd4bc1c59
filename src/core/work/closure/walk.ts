import type { Item } from "../../model/item.js";
import { CodeReader } from "./calls.js";
import { type Code, codeOf, digest128, functionText } from "./code.js";
import { Contents } from "./contents.js";
import type { Callable } from "./inspector.js";
import { moduleAt, type UsersModule } from "./modules.js";
import type { Outlet } from "./outputs.js";
import { type KnownCall, labelOf, type Path, Places, type ValuePlace } from "./places.js";
import { missedAt } from "./seeds.js";
import { isBareData, isObject, type Values } from "./values.js";
import type { WriteKind } from "./write-kinds.js";
import type { StepWrites } from "./writes.js";

/** What a pin on an item covers. Its status, say, counts as a value of its own. */
const PINNED = new Set<unknown>(["id", "kind", "text", "data", "force", "scope", "fingerprint"]);
/** A function that is called in more ways than this is taken to read all of its arguments. */
const MOST_CALLS = 32;
/** The text of what does not count begins so. */
export const UNCOUNTED = "~";

/** One pass over all that a function can reach. It is of use only if it has found no write that was not known. */
export class Walk {
  /** In the order of the code: a name, and a text for what it holds. */
  readonly found: { readonly label: string; text: string }[] = [];
  readonly unseen = new Set<string>();
  /** Those of them that can read files, and for each whether its calls will be heard. */
  readonly fileReaders = new Map<string, boolean>();
  /** The modules that it loads and that can read files. */
  readonly modules = new Set<UsersModule>();
  /** For each function, the holders of the places in which it keeps what it has worked out. */
  readonly cachesOf = new Map<Callable, Set<unknown>>();
  readonly items = new Set<Item>();
  /** With their labels. What these give is known only later. */
  readonly promises = new Map<Promise<unknown>, string>();
  readonly outlets: Outlet[] = [];
  /** By label: a reused step whose result is missing from a place that this one reads. */
  readonly missed = new Map<string, string>();
  /** The functions whose text could not be parsed. */
  readonly unreadable: string[] = [];
  readonly calls: KnownCall[] = [];
  /** The names of the methods that are called, on whatever object, and the writes that count only if theirs is one. */
  readonly methods = new Set<unknown>();
  readonly setters: { readonly member: unknown; readonly write: () => void }[] = [];
  /** The maps and objects whose entries the code uses, for more than to see whether they are there. */
  readonly gotFrom = new Set<unknown>();
  readonly values: Values;
  readonly writes: StepWrites;
  readonly places: Places;
  readonly #callsOf = new Map<Callable, number[]>();
  /** Data waits until the code has been read, so that a log or a cache is known for one before it is gone through. */
  readonly #waiting: (() => void)[] = [];
  readonly #contents = { read: new Contents(this, false), saved: new Contents(this, true) };

  constructor(values: Values, writes: StepWrites) {
    this.values = values;
    this.writes = writes;
    this.places = new Places(values, writes);
  }

  /** Says whether this pass is of use. If not, it stops as soon as the code has been read. */
  run(start: KnownCall | ValuePlace): boolean {
    const known = this.writes.size;
    if ("fn" in start) this.calls.push(start);
    else this.#readWhole(start);
    for (let read = 0, described = 0; read < this.calls.length || described < this.#waiting.length; ) {
      if (read < this.calls.length) new CodeReader(this, this.calls[read++]).run();
      else if (this.writes.size > known) return false;
      else this.#waiting[described++]();
    }
    for (const { member, write } of this.setters) if (this.methods.has(member)) write();
    return this.writes.size === known;
  }

  note(label: string, text: string): void {
    this.found.push({ label, text });
  }

  /** The text of what does not count. */
  skip({ label, isGlobal }: ValuePlace): string {
    if (!isGlobal) this.unseen.add(label);
    return UNCOUNTED;
  }

  /** A gap counts as a change, since what is there instead may happen to equal what the step once found. */
  noteGapAt(place: ValuePlace): void {
    const maker = place.isWritten ? undefined : missedAt(place, this.writes);
    if (maker === undefined) return;
    this.missed.set(place.label, maker);
    this.note(place.label, "missed");
  }

  read(path: Path, isSaved: boolean): void {
    const { place, rest } = path;
    const nature = rest.length > 0 && isObject(place.value) ? this.values.natureOf(place.value) : undefined;
    const label = nature?.is === "unseen" ? labelOf(place, rest[0]) : place.label;
    const isEntry = (rest[0] ?? (place.isWritten ? path.key : undefined))?.isComputed;
    this.#readWhole({ ...place, label, readAs: isEntry ? "entry" : "whole" }, isSaved);
    // `settings?.model` is missing too while `settings` is.
    for (let at = path.owner; at; at = at.owner) if (!isObject(at.place.value)) this.noteGapAt(at.place);
    if (nature?.is === "item" && !PINNED.has(rest[0].name))
      this.#readWhole({ value: Reflect.get(nature.item, rest[0].name ?? ""), label: labelOf(place, rest[0]) });
    // What a cache holds does not count, so the keys that lead there must.
    if (!place.isWritten && !this.writes.covers(place.value)) return;
    for (let at: Path | undefined = path; at; at = at.owner) if (at.key?.path) this.read(at.key.path, isSaved);
  }

  #readWhole(place: ValuePlace, isSaved = false): void {
    const entry = { label: place.label, text: "" };
    this.found.push(entry);
    this.#waiting.push(() => {
      entry.text = this.#contents[isSaved ? "saved" : "read"].textOf(place);
    });
  }

  import(name: string, importer: Callable): void {
    const label = `import(${name || "…"})`;
    const module = moduleAt(name, this.values.fileOf(importer));
    this.note(label, module?.digest ?? this.skip({ value: name, label }));
    for (const key of module?.variables ?? [])
      this.#readWhole({ value: process.env[key], label: `process.env.${key}`, key });
    if (module?.readsFiles) this.modules.add(module);
    if (!name || module?.readsFiles || /^(node:)?fs(\/promises)?$/.test(name)) this.fileReaders.set(label, name !== "");
  }

  write({ place, rest, owner, key }: Path, kinds: readonly WriteKind[]): void {
    if (rest.length === 0 && place.holder !== undefined && kinds.length > 0) this.outletAt(place, "one");
    if (!owner || !key) this.writes.add(place.holder, place.key, kinds);
    else if (key.name === undefined) this.writeAll(owner, kinds);
    else for (const holder of this.places.targetsOf(owner)) this.writes.add(holder, key.name, kinds, key.isComputed);
  }

  /** A write to some key or other of whatever a path leads to. */
  writeAll(path: Path, kinds: readonly WriteKind[], isTarget: (value: object) => boolean = isObject): void {
    for (const holder of this.places.targetsOf(path).filter(isTarget)) this.writes.addAll(holder, kinds);
  }

  /** Lists a place among the outlets, unless `isWanted` is false. It gives the one that is listed. */
  outletAt(place: ValuePlace, extent: Outlet["extent"], isWanted = true): Outlet | undefined {
    const isSame = ({ place: { holder, key, value } }: Outlet): boolean =>
      extent === "whole" ? value === place.value : holder === place.holder && Object.is(key, place.key);
    const known = this.outlets.find((outlet) => outlet.extent === extent && isSame(outlet));
    return known || !isWanted ? known : this.outlets[this.outlets.push({ place, extent }) - 1];
  }

  /** The code of a function of the user's, if arguments are to be followed into it. */
  codeToFollow({ value }: ValuePlace): Code | undefined {
    return (this.#callsOf.get(value as Callable)?.length ?? 0) < MOST_CALLS ? codeOf(value as Callable) : undefined;
  }

  /** Puts a function of the user's on the list, and returns the text that stands for this call of it. */
  enter({ value, label }: ValuePlace, given?: ValuePlace, values: KnownCall["values"] = [], member?: unknown): string {
    const fn = value as Callable;
    const code = codeOf(fn);
    if (!code) {
      const { bound } = this.values.internalsOf(fn);
      if (bound?.values.length) this.#readWhole({ value: bound.values, label });
      if (bound) return this.enter({ value: bound.target, label }, { value: bound.receiver, label });
      this.unreadable.push(label);
      return digest128(functionText(fn));
    }
    // An arrow function that is a field of an instance has that for its `this`. One in a plain object has not.
    const isLexical = code.needsLexicalThis && !(isObject(given?.value) && !isBareData(given.value));
    const lexical = isLexical && this.values.thisOf(fn);
    const receiver = lexical ? { value: lexical, label: "this" } : given;
    if (isLexical && !lexical) this.unseen.add(`this in ${label}`);

    const isSame = (other: KnownCall): boolean =>
      other.receiver?.value === receiver?.value &&
      other.values.length === values.length &&
      other.values.every((each, at) => !each === !values[at] && Object.is(each?.value, values[at]?.value));
    const earlier = this.#callsOf.get(fn) ?? [];
    let position = earlier.findLast((at) => isSame(this.calls[at]));
    if (position === undefined) {
      position = this.calls.push({ fn, code, label, receiver, values, member }) - 1;
      this.#callsOf.set(fn, [...earlier.slice(-MOST_CALLS), position]);
    }
    return `${code.digest}@${position}`;
  }
}
