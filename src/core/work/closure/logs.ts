import type { AnyNode, MemberExpression, VariableDeclarator } from "acorn";
import { baseOf, localOf, nodesWithin, type Syntax } from "./syntax.js";

const LOGGING =
  /(^|\.)(console\.\w+|std(out|err)\.write|_?log(ger)?\.(trace|debug|info|log|warn|error|fatal)|appendFile(Sync)?\d*)$|^(log|debug)$/;
const ACTING =
  /^(Assignment|Update|Await|Yield)Expression$|\.(push|pop|shift|unshift|splice|sort|reverse|set|add|delete|next)$/;
const RECKONING = /^(Date(\.now)?|performance\.now|Math\.\w+)$/;
const FORMATTING = /\.(toFixed|toISOString)$/;

/** A callee as it is written, such as `this.logger.info`. A compiler may have made it `(0, fs.appendFileSync)`. */
function nameOf(callee: AnyNode): string {
  if (callee.type === "Identifier" || callee.type === "PrivateIdentifier") return callee.name;
  if (callee.type === "SequenceExpression") return nameOf(callee.expressions[callee.expressions.length - 1]);
  return callee.type === "MemberExpression" && !callee.computed
    ? `${nameOf(callee.object)}.${nameOf(callee.property)}`
    : "?";
}

/** A logger that the function declares itself may collect what the function returns. */
const isDeclaredWithin = (callee: AnyNode, syntax: Syntax): boolean =>
  localOf(syntax, baseOf(callee))?.defs.every(({ type }) => type !== "Parameter") === true;

/** What a statement prints, and what decides whether it does. Nothing, if it does anything but log. */
export function loggedBy(node: AnyNode, syntax: Syntax): AnyNode[] | undefined {
  const all = (parts: readonly AnyNode[], ...more: AnyNode[]): AnyNode[] | undefined => {
    const logged = parts.map((part) => loggedBy(part, syntax));
    // A condition that calls something may be what does the work.
    const isAsking = more.some((test) => nodesWithin(test).some(({ type }) => type === "CallExpression"));
    return parts.length > 0 && !isAsking && logged.every(Boolean)
      ? [...more, ...(logged.flat() as AnyNode[])]
      : undefined;
  };
  switch (node.type) {
    case "ExpressionStatement":
    case "ChainExpression":
      return loggedBy(node.expression, syntax);
    case "AwaitExpression":
      return loggedBy(node.argument, syntax);
    case "CallExpression":
      return LOGGING.test(nameOf(node.callee)) && !isDeclaredWithin(node.callee, syntax) ? node.arguments : undefined;
    case "BlockStatement":
      return all(node.body);
    case "IfStatement":
      return all(node.alternate ? [node.consequent, node.alternate] : [node.consequent], node.test);
    case "LogicalExpression":
      return all([node.right], node.left);
    default:
      return undefined;
  }
}

/** Whether working an expression out changes and awaits nothing, as far as its text shows. */
export function isInert(node: AnyNode): boolean {
  return !nodesWithin(node).some((part) =>
    ACTING.test(part.type === "CallExpression" ? nameOf(part.callee) : part.type),
  );
}

/** The statements that can be added or taken away without changing what a function gives, and all that is in them. */
export function logsIn(syntax: Syntax): Set<AnyNode> {
  const logs = new Set<AnyNode>();
  const isOnlyForLogs = ({ id, init }: VariableDeclarator): boolean => {
    const uses = localOf(syntax, id)?.references.filter(({ identifier }) => identifier !== id) ?? [];
    return (
      uses.length > 0 && uses.every(({ identifier }) => logs.has(identifier)) && !!init && isArithmetic(init, syntax)
    );
  };
  // From the end, so that `const startedAt = Date.now()` is met after the line that prints the time taken.
  for (const node of nodesWithin(syntax.root).sort((a, b) => b.start - a.start)) {
    const isStatement = node.type === "ExpressionStatement" || node.type === "IfStatement";
    const isLog = isStatement
      ? loggedBy(node, syntax)?.every(isInert)
      : node.type === "VariableDeclaration" && node.declarations.every(isOnlyForLogs);
    if (isLog) for (const part of nodesWithin(node)) logs.add(part);
  }
  return logs;
}

/** The collection that a statement leaves a mark in, as `warned.add(text)` or `warned[text] = true` does. */
function markedBy(statement: AnyNode): string | undefined {
  const node = statement.type === "ExpressionStatement" ? statement.expression : statement;
  if (node.type === "CallExpression") return /^(.*)\.(add|set|push)$/.exec(nameOf(node.callee))?.[1];
  const isEntry = node.type === "AssignmentExpression" && node.left.type === "MemberExpression";
  return isEntry ? nameOf((node.left as MemberExpression).object) : undefined;
}

/** The conditions that decide only whether something is logged, and noted as logged in the collection that they ask. */
export function logConditionsOf(logs: ReadonlySet<AnyNode>, { root }: Syntax): Set<AnyNode> {
  const top: readonly AnyNode[] = root.body.type === "BlockStatement" ? root.body.body : [];
  const guards = nodesWithin(root).flatMap((node) => {
    if (node.type !== "IfStatement" || node.alternate) return [];
    const own = node.consequent.type === "BlockStatement" ? node.consequent.body : [node.consequent];
    const returns = top.includes(node) && own[0]?.type === "ReturnStatement" && !own[0].argument;
    const guarded = returns ? top.slice(top.indexOf(node) + 1) : own;
    const [mark, ...more] = guarded.filter((statement) => !logs.has(statement));
    const name = mark && more.length === 0 && guarded.length > 1 && markedBy(mark);
    return name && nodesWithin(node.test).some((part) => nameOf(part) === name) ? node.test : [];
  });
  return new Set(guards);
}

/** Any other call may be the work itself, as in `const output = execSync(command)`. */
function isArithmetic(node: AnyNode, syntax: Syntax): boolean {
  const isWork = (part: AnyNode): boolean => {
    if (part.type !== "CallExpression" && part.type !== "NewExpression") return false;
    const name = nameOf(part.callee);
    // A `Math` that the function declares itself is not the language's.
    return !FORMATTING.test(name) && !(RECKONING.test(name) && !localOf(syntax, baseOf(part.callee)));
  };
  return isInert(node) && !nodesWithin(node).some(isWork);
}
