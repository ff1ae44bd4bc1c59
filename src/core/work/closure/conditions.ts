import type { AnyNode } from "acorn";
import { localOf, nodesWithin, type Syntax } from "./syntax.js";

/** A compiler writes `undefined` as `void 0`. */
const isNothing = (node: AnyNode): boolean =>
  (node.type === "Literal" && node.value === null) ||
  (node.type === "Identifier" && node.name === "undefined") ||
  (node.type === "UnaryExpression" && node.operator === "void");

/** The parts of a node of which it takes no more than whether they are there. `isUnused` says so of the node itself. */
function unusedParts(node: AnyNode, isUnused: boolean): AnyNode[] {
  if ("test" in node && node.type !== "SwitchCase") return node.test ? [node.test] : [];
  if (node.type === "UnaryExpression" && ["!", "typeof", "delete"].includes(node.operator)) return [node.argument];
  if (node.type === "BinaryExpression" && /^[!=]==?$/.test(node.operator) && isNothing(node.right)) return [node.left];
  if (node.type === "LogicalExpression" && isUnused) return [node.left, node.right];
  if (node.type === "AssignmentExpression" && node.operator === "=") return [node.left];
  const isMethod = node.type === "CallExpression" && node.callee.type === "MemberExpression" && !node.callee.computed;
  return isMethod ? [node.callee] : [];
}

/** `seen.get(url)` as a condition only asks whether there is an entry, which tells a set of marks from a cache. */
export function unusedValuesIn(syntax: Syntax): Set<AnyNode> {
  const [unused, nodes] = [new Set<AnyNode>(), nodesWithin(syntax.root)];
  for (const node of nodes) for (const part of unusedParts(node, unused.has(node))) unused.add(part);
  for (const node of nodes) {
    if (node.type !== "VariableDeclarator" || !node.init) continue;
    const uses = localOf(syntax, node.id)?.references;
    if (uses?.every(({ identifier }) => identifier === node.id || unused.has(identifier))) unused.add(node.init);
  }
  return unused;
}

/** A condition that only throws, as a budget's does, or only logs, chooses no result. */
export function choicesIn({ root }: Syntax): Set<AnyNode> {
  const returns = (node: AnyNode): boolean => nodesWithin(node).some(({ type }) => type === "ReturnStatement");
  const tests = nodesWithin(root).flatMap((node) =>
    node.type === "ConditionalExpression" || (node.type === "IfStatement" && returns(node)) ? node.test : [],
  );
  return new Set(tests.flatMap((test) => nodesWithin(test)));
}

export function fallbacksIn({ root }: Syntax): Set<AnyNode> {
  const asksForFile = (test: AnyNode): boolean =>
    nodesWithin(test).some((node) => "name" in node && /^exists/.test(String(node.name)));
  const isFallback = (node: AnyNode): boolean =>
    node.type === "CatchClause" || (node.type === "IfStatement" && asksForFile(node.test));
  return new Set(
    nodesWithin(root)
      .filter(isFallback)
      .flatMap((node) => nodesWithin(node)),
  );
}
