import { types } from "node:util";
import type { AnyNode } from "acorn";
import type { Code } from "./code.js";
import type { Path } from "./places.js";
import { baseOf, childrenOf, localOf } from "./syntax.js";
import { isBareData, isCollection, isObject } from "./values.js";

/**
 * What a write does to its place.
 *
 * - `edit`: stores a constant or works a number over, as in `config.model ??= "small"`
 * - `tally`: counts, as in `calls++`, or adds a time to a list
 * - `position`: goes with `tally`, if the count picks a row, as in `rows[next++]`, or an entry's count picks a result
 * - `timed`: stores a reading of the clock
 * - `made`: stores what it has worked out, as in `client ??= new Client()`
 * - `fetched`: the same for an entry or an awaited value, as in `cache[id] = parse(id)`
 * - `extended`: builds on what is there, as in `seen.add(url)` or `summary = shorten(summary)`
 * - `awaited`: goes with `extended`, if what is added was awaited
 * - `taken`: takes from what is there, as in `queue.shift()`
 */
export type WriteKind = "edit" | "tally" | "position" | "timed" | "made" | "fetched" | "extended" | "awaited" | "taken";

/**
 * What a place is to a step that writes to it, and reads it.
 *
 * - `own`: a counter, a time or a client. It does not count.
 * - `cache`: it counts as the script made it, or as the step left it, since the script may have saved that.
 * - `input`: it counts as the script made it.
 * - `carried`: the same, and each step goes on from what the step before it left there.
 */
export type PlaceRole = "own" | "cache" | "input" | "carried";

const isNumeric = (value: unknown): boolean =>
  value === undefined || value === null || ["number", "bigint"].includes(typeof value) || types.isDate(value);

const isClient = (value: unknown): boolean =>
  value === undefined || value === null || (isObject(value) && !isBareData(value) && !isCollection(value));

/** `held` gives what the script put there: the one value, or those of a collection. */
export function placeRoleOf(kinds: ReadonlySet<WriteKind>, held: () => readonly unknown[]): PlaceRole {
  if (kinds.has("fetched")) return "cache";
  if (kinds.has("timed")) return "own";
  if (kinds.has("tally") && !kinds.has("position") && held().flat().every(isNumeric)) return "own";
  if (kinds.has("made") && held().every(isClient)) return "own";
  if (kinds.has("position") || kinds.has("awaited")) return "carried";
  // What the same code fills and empties again, as a limiter does its queue, carries nothing to the next step.
  return kinds.has("extended") !== kinds.has("taken") ? "carried" : "input";
}

/** Whether a value is a parameter of the function, or a part of one. */
export function isParameter(value: AnyNode, code: Code): boolean {
  return localOf(code, baseOf(value))?.identifiers.some(({ start }) => start < code.root.body.start) === true;
}

function branchesOf(node: AnyNode): AnyNode[] {
  if (node.type === "AssignmentExpression") return [node.right];
  if (node.type === "LogicalExpression") return [node.left, node.right];
  return node.type === "ConditionalExpression" ? [node.consequent, node.alternate] : [];
}

/** `row.text` leads through `row`, and `rows` does not. */
const leadsThrough = ({ place: { label } }: Path, { place: part }: Path): boolean =>
  part.label !== "" && label.startsWith(part.label) && !/[\w$]/.test(label.charAt(part.label.length));

/** By what the callee is, since `now` may be the name of anything. */
const isClock = ({ place: { value }, key }: Path): boolean =>
  value === Date || value === performance || (value === process && key?.name === "hrtime");

/** Tells what the writes of one call do, from the paths that were found in its code. */
export class WriteKinds {
  readonly #code: Code;
  readonly #paths: ReadonlyMap<AnyNode, Path>;

  constructor(code: Code, paths: ReadonlyMap<AnyNode, Path>) {
    this.#code = code;
    this.#paths = paths;
  }

  /**
   * Of each expression that may be what is stored: `cache.get(id) ?? (await ask(id))` has two. An `entry` that is given
   * a value which took no work, as in `seen[url] = true`, is a mark for later steps and no cache. So is
   * `first[url] ??= id`, and `rates[code] ??= 1` is a mere `default`.
   */
  of(value: AnyNode, target: Path, as: "field" | "entry" | "default"): WriteKind[] {
    const isWhole = (node: AnyNode): boolean => branchesOf(node).length + this.#assignedTo(node).length === 0;
    return this.#spread([value], branchesOf)
      .filter(isWhole)
      .flatMap((node): WriteKind | WriteKind[] => {
        const { isTimed, isAwaited, isOwn, tookWork } = this.#makingsOf([node], target);
        const isMark = as === "entry" || (as === "default" && target.key?.isComputed && node.type !== "Literal");
        if (isMark && !isOwn && !tookWork) return "extended";
        if (isParameter(node, this.#code)) return "made";
        if (this.#paths.has(node)) return "edit";
        if (!isOwn) return isAwaited || (isTimed && as !== "field") ? "fetched" : isTimed ? "timed" : "made";
        if (node.type === "BinaryExpression" && ["+", "-"].includes(node.operator))
          return this.ofSum(node.right, target);
        if (isTimed) return "tally";
        return isAwaited ? ["extended", "awaited"] : isNumeric(target.place.value) ? "edit" : "extended";
      });
  }

  /** A sum is a counter, unless the function returns it, and adds more than one: `order.total += tax; return order`. */
  ofSum(amount: AnyNode, target: Path): WriteKind {
    if (typeof target.place.value === "string") return "extended";
    const isCount = (amount.type === "Literal" && amount.value === 1) || this.#makingsOf([amount], target).isTimed;
    return !isCount && this.isReturned(target) ? "edit" : "tally";
  }

  ofAdded(value: AnyNode, list: Path): WriteKind[] {
    const { isTimed, isAwaited } = this.#makingsOf([value], list);
    return isAwaited ? ["extended", "awaited"] : [isTimed ? "tally" : "extended"];
  }

  isReturned(target: Path): boolean {
    return this.#makingsOf(this.#code.returned, target).isOwn;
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
  #makingsOf(
    values: readonly AnyNode[],
    target: Path,
  ): Record<"isTimed" | "isAwaited" | "isOwn" | "tookWork", boolean> {
    const parts = this.#spread(values, (node) => (this.#paths.has(node) ? [] : childrenOf(node)));
    const paths = parts.flatMap((node) => this.#paths.get(node) ?? []);
    const isWork = (node: AnyNode): boolean => {
      if (this.#paths.has(node)) return false;
      if (node.type === "Identifier") return isParameter(node, this.#code);
      const callee = "callee" in node ? this.#paths.get(node.callee) : undefined;
      return callee ? !isClock(callee) : /^(Call|New|Await|TaggedTemplate)/.test(node.type);
    };
    return {
      tookWork: parts.some(isWork),
      isTimed: paths.some(isClock),
      isAwaited: parts.some(({ type }) => type === "AwaitExpression"),
      isOwn: paths.some((path) => leadsThrough(path, target) || leadsThrough(target, path)),
    };
  }
}
