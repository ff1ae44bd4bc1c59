import * as paths from "node:path";
import { fileURLToPath, pathToFileURL } from "node:url";
import type { AnyNode, CallExpression } from "acorn";
import type { Variable } from "#parser";
import {
  applied,
  type Candidates,
  elementsOf,
  forEachChoice,
  isKnown,
  ObjectLiteral,
  UNKNOWN,
  unknown,
} from "./candidates.js";
import { type Code, codeOf } from "./code.js";
import type { Callable } from "./inspector.js";
import { Getter, type ValuePlace } from "./places.js";
import { constantAt, importedBy, keyNameOf, localOf, nodesWithin } from "./syntax.js";
import { isObject } from "./values.js";
import type { Walk } from "./walk.js";

/** What the calls that one step would make have in common. */
export interface ForesightState {
  readonly walk: Walk;
  /** Is told of each call of a function that is not the user's, and gives its results if it knows them. */
  readonly onCall: (call: ForeseenCall, node: AnyNode, code: Code) => Candidates;
  readonly onImport: (name: unknown, importer: Callable) => void;
  readonly entered: Callable[];
  /** Some call was left out, such as that of a function by itself, or had an argument that only running would tell. */
  isPartial: boolean;
}

type ArgumentAt = (position: number) => Candidates;

export interface ForeseenCall {
  readonly fn: Callable;
  readonly receiver: Candidates;
  readonly given: ArgumentAt;
  readonly callers: readonly Callable[];
}

/** These have no effect, so they are called to find out what they give. So are the methods of a string. */
const PURE = new Set<unknown>([...Object.values(paths), fileURLToPath, pathToFileURL, String, process.cwd]);
const ITERATING = /^(map|flatMap|forEach|filter|find|some|every)$/;
/** These give some or all of a list's elements. */
const SELECTING = /^(filter|slice|sort|toSorted|reverse|toReversed)$/;
const MOST_ENTERED = 500;

const builtInModule = (name: string): unknown => process.getBuiltinModule(name) ?? UNKNOWN;

/** Goes through one call and those that it makes, and gives what it returns. */
export function foresee(state: ForesightState, call: ForeseenCall): Candidates {
  const code = codeOf(call.fn);
  if (code && !call.callers.includes(call.fn) && state.entered.push(call.fn) <= MOST_ENTERED)
    return new Foresight(state, call, code).run();
  state.isPartial = true;
  return unknown;
}

/** Works out the arguments of a function's calls, such as `join(DIR, name)`. It runs none of the user's code. */
class Foresight {
  readonly #state: ForesightState;
  readonly #call: ForeseenCall;
  readonly #code: Code;
  /** Those of the calls that it makes. */
  readonly #callers: readonly Callable[];
  readonly #locals = new Map<Variable, Candidates>();
  readonly #known = new Map<AnyNode, readonly unknown[]>();
  readonly #results = new Map<AnyNode, Candidates>();

  constructor(state: ForesightState, call: ForeseenCall, code: Code) {
    this.#state = state;
    this.#call = call;
    this.#code = code;
    this.#callers = [...call.callers, call.fn];
  }

  run(): Candidates {
    const { root, returned } = this.#code;
    const nodes = nodesWithin(root);
    if ("params" in root) for (const [at, pattern] of root.params.entries()) this.#bind(pattern, this.#call.given(at));
    for (const node of nodes) this.#declare(node);
    for (const node of nodes) {
      if (node.type === "CallExpression") this.#resultOf(node);
      const name = importedBy(node, this.#code);
      // The walk has counted a module whose name is spelled out.
      for (const each of name && name.type !== "Literal" ? this.#of(name)() : [])
        this.#state.onImport(each, this.#call.fn);
    }
    return () => returned.flatMap((node) => this.#of(node)());
  }

  #declare(node: AnyNode): void {
    if (node.type === "VariableDeclarator" && node.init) this.#bind(node.id, this.#of(node.init));
    if (node.type === "ForOfStatement" && node.left.type === "VariableDeclaration")
      this.#bind(node.left.declarations[0].id, elementsOf(this.#of(node.right)));
    if (node.type !== "CallExpression") return;
    const [list, [callback]] = [this.#listOf(node, ITERATING), node.arguments];
    const element = callback && "params" in callback ? callback.params[0] : undefined;
    if (list && element) this.#bind(element, elementsOf(list));
  }

  #bind(pattern: AnyNode, values: Candidates): void {
    const variable = constantAt(this.#code, pattern);
    if (variable) this.#locals.set(variable, values);
    else if (pattern.type === "AssignmentPattern") {
      const orDefault = (value: unknown): readonly unknown[] =>
        value === undefined ? this.#of(pattern.right)() : [value];
      this.#bind(pattern.left, () => values().flatMap(orDefault));
    } else if (pattern.type === "ObjectPattern") {
      for (const part of pattern.properties)
        if (part.type === "Property") this.#bind(part.value, () => this.#member(values, part.key, part.computed));
    }
  }

  /** The list that a call is made on, if it is of one of these methods. */
  #listOf({ callee }: CallExpression, methods: RegExp): Candidates | undefined {
    if (callee.type !== "MemberExpression") return undefined;
    return methods.test(keyNameOf(callee.property, callee.computed) ?? "") ? this.#of(callee.object) : undefined;
  }

  #of(node: AnyNode): Candidates {
    return () => {
      // The first entry is what a way back to this node finds.
      if (!this.#known.has(node)) this.#known.set(node, [UNKNOWN]).set(node, [...new Set(this.#workOut(node))]);
      return this.#known.get(node) as unknown[];
    };
  }

  #workOut(node: AnyNode): readonly unknown[] {
    const { places, values } = this.#state.walk;
    const { fn, receiver } = this.#call;
    const of = (part: AnyNode): Candidates => this.#of(part);
    const imported = importedBy(node, this.#code);
    if (imported) return applied([of(imported)], builtInModule);
    switch (node.type) {
      case "Literal":
        return [node.value];
      case "Identifier": {
        const variable = localOf(this.#code, node);
        if (variable) return (this.#locals.get(variable) ?? unknown)();
        // `__dirname` has no place, since it is not to count.
        return this.#valueAt(
          places.variable(fn, node.name) ?? { value: values.scopeOf(fn, node.name)?.object[node.name] },
        );
      }
      case "ThisExpression":
        return this.#code.receivers.has(node) ? receiver() : [UNKNOWN];
      case "MetaProperty": {
        const filename = values.fileOf(fn);
        return [{ url: pathToFileURL(filename).href, filename, dirname: paths.dirname(filename) }];
      }
      case "AwaitExpression":
        return of(node.argument)();
      case "ChainExpression":
        return of(node.expression)();
      case "SequenceExpression":
        return of(node.expressions[node.expressions.length - 1])();
      case "ConditionalExpression":
        return [...of(node.consequent)(), ...of(node.alternate)()];
      case "LogicalExpression":
        return [...of(node.left)().filter(Boolean), ...of(node.right)()];
      case "TemplateLiteral": {
        const raw = node.quasis.map(({ value }) => value.cooked ?? "");
        return applied(node.expressions.map(of), (...parts) => String.raw({ raw }, ...parts));
      }
      case "BinaryExpression":
        return node.operator === "+"
          ? applied([of(node.left), of(node.right)], (a: string, b: string) => a + b)
          : [UNKNOWN];
      case "ArrayExpression":
        return [node.elements.flatMap((element) => (element ? of(element)() : []))];
      case "ObjectExpression": {
        const fields = node.properties.filter((part) => part.type === "Property");
        if (fields.length < node.properties.length) return [UNKNOWN];
        return [new ObjectLiteral(fields.map(({ key, computed, value }) => [keyNameOf(key, computed), of(value)]))];
      }
      case "MemberExpression":
        return this.#member(of(node.object), node.property, node.computed);
      case "NewExpression":
        return of(node.callee)()[0] === URL
          ? applied(node.arguments.map(of), (url, base) => new URL(url, base))
          : [UNKNOWN];
      case "CallExpression":
        return this.#resultOf(node)();
      default:
        return [UNKNOWN];
    }
  }

  /** What the step writes to may hold something else by the time that it is read. */
  #valueAt(place: Pick<ValuePlace, "value" | "isWritten"> | undefined): readonly unknown[] {
    if (!place || place.isWritten || this.#state.walk.writes.covers(place.value)) return [UNKNOWN];
    const { value } = place;
    return value instanceof Getter
      ? this.#enter(
          value.fn,
          () => [value.receiver.value],
          () => unknown,
        )()
      : [value];
  }

  #member(owners: Candidates, key: AnyNode, isComputed: boolean): unknown[] {
    const written = keyNameOf(key, isComputed);
    return forEachChoice(
      [owners, written === undefined ? this.#of(key) : () => [written]],
      (owner: unknown, name: string) => {
        if (isObject(name)) return [UNKNOWN];
        if (owner instanceof ObjectLiteral) return owner.get(name)?.() ?? [undefined];
        if (typeof owner === "string" || owner instanceof URL || (owner === process && name === "cwd"))
          return [Object(owner)[name]];
        return this.#valueAt(this.#state.walk.places.enter({ value: owner, label: "" }, name, ""));
      },
    );
  }

  #enter(fn: Callable, receiver: Candidates, given: ArgumentAt): Candidates {
    const lexical = codeOf(fn)?.needsLexicalThis && this.#state.walk.values.thisOf(fn);
    return foresee(this.#state, { fn, receiver: lexical ? () => [lexical] : receiver, given, callers: this.#callers });
  }

  #resultOf(node: CallExpression): Candidates {
    // As above, the first entry ends a loop.
    if (!this.#results.has(node)) this.#results.set(node, unknown).set(node, this.#invoke(node));
    return this.#results.get(node) as Candidates;
  }

  #invoke(node: CallExpression): Candidates {
    const [{ walk, onCall }, { callee }] = [this.#state, node];
    const receiver = callee.type === "MemberExpression" ? this.#of(callee.object) : unknown;
    const all = node.arguments.map((value) => this.#of(value));
    // After a spread, nobody knows which parameter an argument is for.
    const spreadAt = node.arguments.findIndex(({ type }) => type === "SpreadElement");
    const given: ArgumentAt = (at) => (spreadAt >= 0 && at >= spreadAt ? unknown : (all[at] ?? (() => [undefined])));
    const list = this.#listOf(node, ITERATING);
    for (const fn of list ? given(0)() : [])
      if (list && walk.values.isUsers(fn)) this.#enter(fn, unknown, (at) => (at === 0 ? elementsOf(list) : unknown));

    const results = this.#of(callee)().map((fn): Candidates => {
      if (typeof fn !== "function") return unknown;
      // The text itself is never needed, and making it could run the user's code.
      if (fn === JSON.stringify) return () => [given(0)().every(isKnown) ? new ObjectLiteral() : UNKNOWN];
      if (PURE.has(fn)) return () => applied(all, (...texts) => fn(...texts));
      if (fn === Reflect.get(String.prototype, fn.name))
        return () => applied([receiver, ...all], (text, ...rest) => fn.apply(text, rest));
      return walk.values.isUsers(fn)
        ? this.#enter(fn, receiver, given)
        : onCall({ fn: fn as Callable, receiver, given, callers: this.#callers }, node, this.#code);
    });
    const selected = this.#listOf(node, SELECTING);
    return () => (selected?.().some(Array.isArray) ? selected() : results.flatMap((result) => result()));
  }
}
