import { types } from "node:util";
import type { AnyNode, AssignmentExpression, CallExpression, Pattern } from "acorn";
import type { Variable } from "#parser";
import { addTo } from "../../model/collections.js";
import { isCredentialName } from "../../platform/credential-names.js";
import { codeOf } from "./code.js";
import { isInert, loggedBy } from "./logs.js";
import { Getter, type Key, type KnownCall, keyFrom, type Path, pathTo, placeAt } from "./places.js";
import { SIZE } from "./seeds.js";
import { childrenOf, constantAt, importedBy, keyNameOf, localOf, nodesWithin } from "./syntax.js";
import { isBareData, isCollection, isObject } from "./values.js";
import type { Walk } from "./walk.js";
import { isParameter, type WriteKind, WriteKinds } from "./write-kinds.js";

const ADDING = new Set<unknown>(["push", "unshift", "add"]);
/** These give what they take. */
const TAKING = new Set<unknown>(["pop", "shift", "splice"]);
const DROPPING = new Set<unknown>(["delete", "clear"]);
const CHANGING = new Set([...ADDING, ...TAKING, ...DROPPING, "fill", "set"]);
const LOOKING_UP = new Set<unknown>(["get", "has", "at", "includes"]);
const LISTING = new Set<unknown>(["keys", "values", "entries"]);

/**
 * Goes through the code of one call, with the values that the function has now, and tells the walk what it would read,
 * write and call. It runs nothing. A constant that is another name for a path counts as that path.
 */
export class CodeReader {
  readonly #walk: Walk;
  readonly #call: KnownCall;
  /** No path, for a local that was met before its declaration, as in a function that is written above that. */
  readonly #aliases = new Map<Variable | undefined, Path | undefined>();
  readonly #paths = new Map<AnyNode, Path>();
  readonly #kinds: WriteKinds;
  /** What a write stores may be assigned further down, so writes are noted last. */
  readonly #writes: (() => void)[] = [];
  /** The expression whose order is lost, since it is sorted at once. */
  #sorted?: AnyNode;
  /** In a log or a credential's place only assignments count. What a list began with does not count where it is saved. */
  #mode: "read" | "saved" | "muted" = "read";

  constructor(walk: Walk, call: KnownCall) {
    this.#walk = walk;
    this.#call = call;
    this.#kinds = new WriteKinds(call.code, this.#paths);
  }

  run(): void {
    const { fn, label, code, values } = this.#call;
    const { root } = code;
    if (root.id) this.#aliases.set(localOf(code, root.id), pathTo({ value: fn, label }));
    if ("params" in root) for (const [at, pattern] of root.params.entries()) this.#bind(pattern, pathTo(values[at]));
    // A base class that has a name is found among the class's parts.
    else if (root.superClass) this.#locate(root.superClass);
    this.#visit(root.body);
    for (const write of this.#writes) write();
  }

  #visit(node: AnyNode): void {
    const path = this.#locate(node);
    // A literal is in the digest of the code already.
    if (node.type !== "Literal") this.#read(path);
  }

  #read(path: Path | undefined): void {
    if (path && this.#mode !== "muted") this.#walk.read(path, this.#mode === "saved");
  }

  #visitMuted(node: AnyNode): void {
    const outer = this.#mode;
    // What is awaited is work, even if its result is only printed.
    if (!nodesWithin(node).some(({ type }) => type === "AwaitExpression" || type.includes("Function")))
      this.#mode = "muted";
    this.#visit(node);
    this.#mode = outer;
  }

  /** The path that an expression stands for, which is not read yet. Any other expression has been gone through. */
  #locate(node: AnyNode): Path | undefined {
    const path = this.#call.code.logs.has(node) ? undefined : this.#follow(node);
    if (!path) return undefined;
    this.#paths.set(node, path);
    // `counts[url] > 1 ? …` asks what earlier steps have met, as a set would be asked.
    if (path.key?.isComputed && this.#call.code.choices.has(node)) this.#countAsPosition(path);
    return path;
  }

  // biome-ignore lint/suspicious/noConfusingVoidType: what is no path is only gone through
  #follow(node: AnyNode): Path | void {
    const { fn, code, receiver } = this.#call;
    const logged = node.type === "ExpressionStatement" ? loggedBy(node, code) : undefined;
    if (logged) return void logged.map((part) => this.#visitMuted(part));
    const imported = importedBy(node, code);
    if (imported && this.#mode !== "muted")
      this.#walk.import(imported.type === "Literal" ? String(imported.value) : "", fn);
    switch (node.type) {
      case "Identifier": {
        const variable = code.variables.get(node);
        if (typeof variable === "string") return pathTo(this.#walk.places.variable(fn, variable));
        return this.#aliases.get(variable) ?? void this.#aliases.set(variable, undefined);
      }
      case "ThisExpression":
        return code.receivers.has(node) ? pathTo(receiver) : undefined;
      case "Super":
        return this.#read(code.receivers.has(node) ? pathTo(receiver) : undefined);
      case "Literal":
        return node.regex ? undefined : pathTo({ value: node.value, label: "", isGlobal: true });
      case "ChainExpression":
        return this.#locate(node.expression);
      case "SequenceExpression":
        for (const part of node.expressions.slice(0, -1)) this.#visit(part);
        return this.#locate(node.expressions[node.expressions.length - 1]);
      case "MemberExpression": {
        const owner = this.#locate(node.object);
        if (!code.unusedValues.has(node)) this.#walk.gotFrom.add(placeAt(owner)?.value);
        return this.#member(owner, this.#keyOf(node.property, node.computed));
      }
      case "CallExpression":
        return this.#invoke(node);
      case "VariableDeclarator":
        return this.#bind(node.id, node.init ? this.#locate(node.init) : undefined);
      case "AssignmentExpression":
        return this.#assign(node);
      case "UpdateExpression":
        return void this.#write(node.argument, () => ["tally"]);
      case "UnaryExpression":
        return node.operator === "delete" ? void this.#write(node.argument, () => []) : this.#visit(node.argument);
      case "Property": {
        const { name, path } = this.#keyOf(node.key, node.computed);
        this.#read(path);
        return !path && isCredentialName(String(name)) ? this.#visitMuted(node.value) : this.#visit(node.value);
      }
      case "ForInStatement":
        this.#visit(node.right);
        this.#readOrder(this.#paths.get(node.right));
        this.#visit(node.left);
        return this.#visit(node.body);
    }
    for (const child of childrenOf(node)) {
      if (code.guards.has(child)) this.#visitMuted(child);
      else this.#visit(child);
    }
  }

  #keyOf(key: AnyNode, isComputed: boolean): Key {
    const name = keyNameOf(key, isComputed);
    if (name !== undefined) return { name };
    const path = key.type === "UpdateExpression" ? this.#write(key.argument, () => ["tally"]) : this.#locate(key);
    // The `next` of `rows[next++]` is no mere counter: it says which row the following step gets.
    if (path) this.#countAsPosition(path);
    return keyFrom(path);
  }

  #countAsPosition(path: Path): void {
    if (path.rest.length > 0 || !this.#walk.writes.storedAt(path.place.holder, path.place.key)?.has("tally")) return;
    this.#walk.write(path, ["position"]);
    this.#read(path);
  }

  #member(owner: Path | undefined, key: Key): Path | undefined {
    const path = owner && this.#walk.places.extend(owner, key);
    // A key that has picked a value out has done its part: the same document may be at another position.
    if (!path || path.rest.length > 0) this.#read(key.path);
    if (!path || !(path.place.value instanceof Getter) || path.rest.length > 0) return path;
    // A getter that only hands a path on, as a compiled module's do, stands for that path.
    const { fn, receiver } = path.place.value;
    const code = codeOf(fn);
    const isBare =
      code &&
      nodesWithin(code.root.body).every(({ type }) => /^(Block|Return|Member|This|Identifier|Private)/.test(type));
    const getter =
      isBare && code.returned.length === 1 && new CodeReader(this.#walk, { fn, code, label: "", receiver, values: [] });
    const place = getter ? placeAt(getter.#locate(code.returned[0]), { evenIfWritten: true }) : undefined;
    return place ? { ...path, place: { ...place, label: path.place.label } } : path;
  }

  /** Makes the names in a pattern stand for the parts of a path. What they cannot stand for is read whole. */
  #bind(pattern: Pattern, path: Path | undefined): void {
    const variable = constantAt(this.#call.code, pattern);
    if (variable && !this.#aliases.has(variable)) this.#aliases.set(variable, path);
    else if (pattern.type === "AssignmentPattern") {
      this.#bind(pattern.left, path);
      this.#visit(pattern.right);
    } else if (pattern.type === "ObjectPattern") {
      for (const part of pattern.properties) {
        if (part.type === "RestElement") this.#read(path);
        else this.#bind(part.value, this.#member(path, this.#keyOf(part.key, part.computed)));
      }
    } else {
      this.#read(path);
      this.#visit(pattern);
    }
  }

  #assign({ left, operator, right }: AssignmentExpression): void {
    const isSum = operator === "+=" || operator === "-=";
    const kindsAt = (path: Path): WriteKind[] => {
      if (isSum) return [this.#kinds.ofSum(right, path)];
      return this.#kinds.of(right, path, operator !== "=" ? "default" : path.key?.isComputed ? "entry" : "field");
    };
    const path = this.#write(left, kindsAt, operator === "=" && isParameter(right, this.#call.code));
    // `cache[id] ??= …` gives what it finds.
    if (operator !== "=" && !isSum) this.#read(path);
    this.#visit(right);
    if (isSum && path) this.#writes.push(() => this.#kinds.isReturned(path) && this.#read(path));
  }

  #write(target: AnyNode, kindsAt: (path: Path) => WriteKind[], isSetter = false): Path | undefined {
    if (target.type === "Property") {
      this.#read(this.#keyOf(target.key, target.computed).path);
      return this.#write(target.value, kindsAt);
    }
    if (/^(Array|Object)Pattern|RestElement/.test(target.type))
      return void childrenOf(target).map((part) => this.#write(part, kindsAt));
    const path = this.#locate(target);
    if (path)
      this.#later(isSetter, () =>
        this.#walk.write(path, this.#keptIn(path.place.holder ?? placeAt(path.owner)?.value, kindsAt(path))),
      );
    return path;
  }

  /** Notes a cache, if a write of these kinds fills one. */
  #keptIn(holder: unknown, kinds: WriteKind[]): WriteKind[] {
    const isKept = holder !== undefined && (kinds.includes("fetched") || kinds.includes("made"));
    if (isKept) addTo(this.#walk.cachesOf, this.#call.fn, holder);
    return kinds;
  }

  /** `setPrompt` makes no cache of the prompt unless the step calls it. */
  #later(isSetter: boolean, write: () => void): void {
    const { member } = this.#call;
    if (isSetter && member !== undefined) this.#walk.setters.push({ member, write });
    else this.#writes.push(write);
  }

  #readOrder(path: Path | undefined): void {
    const { value, label = "" } = placeAt(path) ?? {};
    const { writes } = this.#walk;
    if (this.#mode === "muted" || !isObject(value) || !isBareData(value) || writes.covers(value)) return;
    this.#walk.note(label, JSON.stringify(Object.keys(value).filter((key) => !writes.has(value, key))));
  }

  #invoke(node: CallExpression): Path | undefined {
    const { callee, arguments: given } = node;
    const isSorted = node === this.#sorted;
    if (callee.type === "MemberExpression" && !callee.computed) {
      const { name } = this.#keyOf(callee.property, false);
      this.#walk.methods.add(name);
      if (name === "sort" || name === "toSorted") this.#sorted = callee.object;
    }
    const path = this.#locate(callee);
    const fn = placeAt(path)?.value;
    if (!path || this.#mode === "muted") return void given.map((value) => this.#visit(value));
    if (this.#walk.values.isUsers(fn)) return void this.#callUsers(path, given);

    const outer = this.#mode;
    if (typeof fn === "function" && this.#walk.values.nameOf(fn).startsWith("writeFile")) this.#mode = "saved";
    for (const value of given) this.#visit(value);
    this.#mode = outer;
    const [receiver, method, first] = [placeAt(path.owner), path.key?.name, this.#paths.get(given[0])];
    if (receiver?.value === Object && LISTING.has(method) && !isSorted) this.#readOrder(first);
    if (receiver?.value === Object && method === "assign" && first) this.#walk.writeAll(first, []);
    const isInherited =
      receiver && typeof fn === "function" && !Object.hasOwn(Object(receiver.value), method as string);
    if (path.owner && CHANGING.has(method) && (!receiver || isCollection(receiver.value)))
      this.#change(path.owner, method, given);
    else if (path.owner && LOOKING_UP.has(method) && given.length === 1 && isCollection(receiver?.value)) {
      const { places, gotFrom } = this.#walk;
      if (method === "get" && !this.#call.code.unusedValues.has(node)) gotFrom.add(receiver.value);
      if (placeAt(first)) return places.lookUp(path.owner, method as string, first as Path);
      this.#read(places.extend(path.owner, { isComputed: true }));
    } else this.#read(isInherited ? path.owner : path);
    return undefined;
  }

  #callUsers(callee: Path, given: readonly AnyNode[]): void {
    const { usesParameter = [], restFrom = 0 } = this.#walk.codeToFollow(callee.place) ?? {};
    // After a spread, nobody knows which parameter an argument is for.
    const spreadAt = given.findIndex(({ type }) => type === "SpreadElement");
    const values = given.map((value, at) => {
      if (at >= restFrom || (spreadAt >= 0 && at >= spreadAt)) return void this.#visit(value);
      if (!usesParameter[at] && isInert(value)) return void this.#visitMuted(value);
      const path = this.#locate(value);
      return placeAt(path) ?? void this.#read(path);
    });
    this.#walk.note(callee.place.label, this.#walk.enter(callee.place, placeAt(callee.owner), values));
  }

  /** A method that changes a collection. Which one may not be known, as in `lists[key].push(x)`. */
  #change(owner: Path, method: unknown, given: readonly AnyNode[]): void {
    const [walk, { code }] = [this.#walk, this.#call];
    const collection = placeAt(owner);
    const key = this.#paths.get(given[0]);
    const isKeyed = placeAt(key) && (types.isMap(collection?.value) || types.isSet(collection?.value));
    const write = (): void => {
      const added = ADDING.has(method) ? given.flatMap((value) => this.#kinds.ofAdded(value, owner)) : [];
      const stored = method === "set" && given[1] ? this.#kinds.of(given[1], owner, "entry") : added;
      const kinds = this.#keptIn(collection?.value, TAKING.has(method) || DROPPING.has(method) ? ["taken"] : stored);
      if (isKeyed)
        walk.write(walk.places.lookUp(owner, types.isMap(collection?.value) ? "get" : "has", key as Path), kinds);
      else walk.writeAll(owner, kinds, isCollection);
      if (collection && kinds.includes("awaited")) walk.outletAt(collection, "whole");
      // To go through a log at each step would take time that grows with the log.
      else if (collection && !isKeyed)
        walk.outletAt({ ...collection, holder: collection.value, key: SIZE, seenBy: undefined }, "one");
    };
    this.#later(!!collection && given.length > 0 && given.every((value) => isParameter(value, code)), write);
    if (TAKING.has(method) || (!collection && !owner.place.isWritten)) this.#read(owner);
  }
}
