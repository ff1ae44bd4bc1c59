import { types } from "node:util";
import type { AnyNode } from "acorn";
import type { Code } from "./code.js";
import type { Path } from "./places.js";
import { childrenOf, localOf, rootOf } from "./syntax.js";
import { isBareData, isCollection, isObject } from "./values.js";

/**
 * What a write stores. That says whether its place is the step's own state, or an input that the step alters.
 *
 * - `edit`: a constant, or something made from the place itself, as in `c.model ??= "small"` or `s = s.trim()`
 * - `carried`: the same, by way of an `await`, as in `summary = await ask(summary)`
 * - `gathered`: anything else that is awaited and added to a list
 * - `tally`: a sum, as in `calls++`, or a time that is added to a list
 * - `timed`: anything else that is read off the clock
 * - `made`: anything else that is worked out, as in `client ??= new Client()`
 * - `fetched`: anything else that is awaited, or is worked out for an entry, as in `cache[id] = parse(id)`
 */
export type WriteKind = "edit" | "carried" | "gathered" | "tally" | "timed" | "made" | "fetched";

/** What a later step may need, and cannot do without. */
export const isResult = (store: WriteKind): boolean =>
  store === "carried" || store === "gathered" || store === "fetched";

/** The place is the step's own, whatever it holds. */
export const isCache = (stores: ReadonlySet<WriteKind>): boolean => stores.has("fetched") || stores.has("timed");

const isNumeric = (value: unknown): boolean =>
  value === undefined || value === null || ["number", "bigint"].includes(typeof value) || types.isDate(value);

const IS_STATE: Partial<Record<WriteKind, (held: unknown) => boolean>> = {
  tally: (held) => isNumeric(held) || (Array.isArray(held) && held.every(isNumeric)),
  made: (held) => held === undefined || held === null || (isObject(held) && !isBareData(held) && !isCollection(held)),
};

/** Whether a place that holds this, and is written to in these ways, is a counter or a client. */
export function isState(stores: Iterable<WriteKind>, held: unknown): boolean {
  return [...stores].some((store) => IS_STATE[store]?.(held));
}

/** Whether a value is a parameter of the function, or a part of one. */
export function isParameter(value: AnyNode, code: Code): boolean {
  return localOf(code, rootOf(value))?.identifiers.some(({ start }) => start < code.root.body.start) === true;
}

function branchesOf(node: AnyNode): AnyNode[] {
  if (node.type === "AssignmentExpression") return [node.right];
  if (node.type === "LogicalExpression") return [node.left, node.right];
  return node.type === "ConditionalExpression" ? [node.consequent, node.alternate] : [];
}

function isClock(node: AnyNode): boolean {
  if (node.type === "NewExpression") return node.callee.type === "Identifier" && node.callee.name === "Date";
  const callee = node.type === "CallExpression" ? node.callee : undefined;
  return callee?.type === "MemberExpression" && ["now", "hrtime"].includes(Object(callee.property).name);
}

/** `row.text` leads through `row`, and `rows` does not. */
const leadsThrough = ({ place: { label } }: Path, { place: part }: Path): boolean =>
  part.label !== "" && label.startsWith(part.label) && !/[\w$]/.test(label.charAt(part.label.length));

/** Tells what the writes of one call store, from the paths that were found in its code. */
export class WriteKinds {
  readonly #code: Code;
  readonly #paths: ReadonlyMap<AnyNode, Path>;

  constructor(code: Code, paths: ReadonlyMap<AnyNode, Path>) {
    this.#code = code;
    this.#paths = paths;
  }

  /** One for each expression that may be what is stored: `cache.get(id) ?? (await ask(id))` has two. */
  of(value: AnyNode, target: Path): WriteKind[] {
    const isWhole = (node: AnyNode): boolean => branchesOf(node).length + this.#assignedTo(node).length === 0;
    return this.#spread([value], branchesOf)
      .filter(isWhole)
      .map((node): WriteKind => {
        if (isParameter(node, this.#code)) return "made";
        if (this.#paths.has(node)) return "edit";
        const { isTimed, isAwaited, isOwn } = this.#makingsOf([node], target);
        if (!isOwn) return isTimed ? "timed" : isAwaited ? "fetched" : "made";
        if (node.type === "BinaryExpression" && ["+", "-"].includes(node.operator))
          return this.ofSum(node.right, target);
        return isTimed ? "tally" : isAwaited ? "carried" : "edit";
      });
  }

  /** A sum is a counter, unless the function returns it, and adds more than one: `order.total += tax; return order`. */
  ofSum(amount: AnyNode, target: Path): WriteKind {
    const isCount = (amount.type === "Literal" && amount.value === 1) || this.#makingsOf([amount], target).isTimed;
    return !isCount && this.#makingsOf(this.#code.returned, target).isOwn ? "edit" : "tally";
  }

  /** What is added to a list leaves the rest of it an input, unless it is a list of times. */
  ofAdded(value: AnyNode, list: Path): WriteKind {
    const { isTimed, isAwaited, isOwn } = this.#makingsOf([value], list);
    if (isAwaited && isOwn) return "carried";
    return isTimed ? "tally" : isAwaited ? "gathered" : "edit";
  }

  #assignedTo(node: AnyNode): AnyNode[] {
    const variable = this.#paths.has(node) ? undefined : localOf(this.#code, node);
    return variable?.references.flatMap(({ writeExpr }) => writeExpr ?? []) ?? [];
  }

  /** Some expressions, and those that `more` finds in them, with all that is assigned to their local variables. */
  #spread(start: readonly AnyNode[], more: (node: AnyNode) => readonly AnyNode[]): AnyNode[] {
    const nodes = new Set(start);
    for (const node of nodes) for (const each of [...this.#assignedTo(node), ...more(node)]) nodes.add(each);
    return [...nodes];
  }

  /** What goes into some values. */
  #makingsOf(values: readonly AnyNode[], target: Path): { isTimed: boolean; isAwaited: boolean; isOwn: boolean } {
    const parts = this.#spread(values, (node) => (this.#paths.has(node) ? [] : childrenOf(node)));
    const paths = parts.flatMap((node) => this.#paths.get(node) ?? []);
    return {
      isTimed: parts.some(isClock),
      isAwaited: parts.some(({ type }) => type === "AwaitExpression"),
      isOwn: paths.some((path) => leadsThrough(path, target) || leadsThrough(target, path)),
    };
  }
}
