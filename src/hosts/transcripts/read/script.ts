// Finds the tool calls in a script of Codex's code mode, by parsing it. Nothing is run.
import { type AnyNode, type CallExpression, parse } from "acorn";
import { fullAncestor } from "acorn-walk";

export interface ScriptCalls {
  /** Each call in order, where the text alone says which are made and with what. */
  readonly calls?: readonly { readonly name: string; readonly input: unknown }[];
  /** The tools that it names, with "" for one that it picks as it runs. */
  readonly tools: readonly string[];
  /** Whether it can go on past a call that throws. */
  readonly catches: boolean;
}

const COMPUTED = Symbol("known only when the script runs");
/** Under any other kind of node, a call may be made many times or never. A block may declare a constant again. */
const RUNS_ONCE =
  /^(?:Program|VariableDeclara\w+|(?:Expression|Return)Statement|(?:Await|Call|Member|Array|Object)Expression|Property|TemplateLiteral)$/;
const runsOnce = (node: AnyNode): boolean =>
  node.type === "AssignmentExpression" ? !["||=", "&&=", "??="].includes(node.operator) : RUNS_ONCE.test(node.type);

type Constants = ReadonlyMap<string, unknown>;

/** This recurses no deeper than the parser already has. */
function constantOf(node: AnyNode | null | undefined, constants: Constants): unknown {
  const all = (nodes: readonly (AnyNode | null)[], make: (values: unknown[]) => unknown): unknown => {
    const values = nodes.map((each) => constantOf(each, constants));
    return values.includes(COMPUTED) ? COMPUTED : make(values);
  };
  switch (node?.type) {
    case "Literal":
      return node.value;
    case "Identifier":
      return constants.has(node.name) ? constants.get(node.name) : COMPUTED;
    case "ArrayExpression":
      return all(node.elements, (values) => values);
    case "ObjectExpression":
      return all(node.properties, (entries) => Object.fromEntries(entries as [string, unknown][]));
    case "Property":
      if (node.computed) return COMPUTED;
      return all([node.value], ([value]) => [
        node.key.type === "Identifier" ? node.key.name : constantOf(node.key, constants),
        value,
      ]);
    case "TemplateLiteral":
      return all(node.expressions, (values) =>
        asString(node.quasis.flatMap(({ value }, at) => [value.cooked, values[at] ?? ""])),
      );
    case "BinaryExpression":
      return node.operator === "+"
        ? all([node.left, node.right], (values) => (typeof values[0] === "string" ? asString(values) : COMPUTED))
        : COMPUTED;
    default:
      return COMPUTED;
  }
}

/** Constants can double one another, so a short script could ask for more text than there is memory. */
const LONGEST_CONSTANT = 1_000_000;

function asString(parts: readonly unknown[]): unknown {
  if (parts.some((part) => typeof part === "object")) return COMPUTED;
  const text = parts.join("");
  return text.length > LONGEST_CONSTANT ? COMPUTED : text;
}

function analyse(code: string): ScriptCalls {
  const program = parse(code, {
    ecmaVersion: "latest",
    allowAwaitOutsideFunction: true,
    allowReturnOutsideFunction: true,
  });
  const constants = new Map<string, unknown>();
  for (const statement of program.body) {
    if (statement.type !== "VariableDeclaration" || statement.kind !== "const") continue;
    for (const { id, init } of statement.declarations) {
      const value = constantOf(init, constants);
      // An object can be changed after it is declared.
      if (id.type === "Identifier" && typeof value !== "object") constants.set(id.name, value);
    }
  }
  const calls: { name: string; input: unknown }[] = [];
  let [catches, mayHaveLeft] = [false, false];
  fullAncestor(program, (node, _state, ancestors) => {
    const [use, member] = [ancestors.at(-3), ancestors.at(-2)] as (AnyNode | undefined)[];
    const field = node.type === "MemberExpression" && node.property.type === "Identifier" ? node.property.name : "";
    if (node.type === "TryStatement" || field === "catch" || field === "allSettled") catches = true;
    const isExit = node.type === "Identifier" && node.name === "exit";
    if (isExit || node.type === "ReturnStatement" || node.type === "ThrowStatement") mayHaveLeft = true;
    if (node.type !== "Identifier" || node.name !== "tools") return;
    const isCall = use?.type === "CallExpression" && use.callee === member;
    const name =
      member?.type === "MemberExpression" && !member.computed && member.property.type === "Identifier"
        ? member.property.name
        : "";
    const isSure = isCall && name && !mayHaveLeft && ancestors.slice(0, -1).every(runsOnce);
    const [argument] = isSure ? (use as CallExpression).arguments : [];
    calls.push({ name, input: !isSure ? COMPUTED : argument ? constantOf(argument, constants) : {} });
  });
  const isPlain = calls.every(({ input }) => input !== COMPUTED);
  return { calls: isPlain ? calls : undefined, tools: calls.map(({ name }) => name), catches };
}

export function scriptOf(code: string): ScriptCalls {
  try {
    return analyse(code);
  } catch {
    // It is not JavaScript, or is nested too deeply to walk.
    return { tools: [""], catches: true };
  }
}
