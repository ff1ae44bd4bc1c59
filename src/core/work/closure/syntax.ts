import type { AnyNode, Class, Function as FunctionNode } from "acorn";
import { loadParser, type Variable } from "#parser";

/** A function or a class, parsed from its own source text. */
export interface Syntax {
  readonly root: AnyNode & (FunctionNode | Class);
  /** What each name that declares or refers to a variable stands for: a local one, or the name of a free one. */
  readonly variables: ReadonlyMap<AnyNode, Variable | string>;
}

/** A function's text is an expression, a method, or a private method. */
const WRAPPINGS = [
  ["(", "\n)"],
  ["({", "\n})"],
  ["(class {", "\n})"],
];

/** An arrow function may use `new.target` or `arguments`, which need a function around them. */
const LEAD = "(function () {";

const OPTIONS = {
  ecmaVersion: "latest",
  ranges: true,
  allowImportExportEverywhere: true,
  allowSuperOutsideMethod: true,
  checkPrivateFields: false,
} as const;

export function isNode(value: unknown): value is AnyNode {
  return typeof (value as AnyNode | null)?.type === "string";
}

const children = new WeakMap<AnyNode, readonly AnyNode[]>();

export function childrenOf(node: AnyNode): readonly AnyNode[] {
  if (!children.has(node)) children.set(node, Object.values(node).flat().filter(isNode));
  return children.get(node) as AnyNode[];
}

/** A node, and those under it. It does not enter those that `enters` turns down. */
export function nodesWithin(node: AnyNode, enters: (node: AnyNode) => boolean = () => true): AnyNode[] {
  const nodes = [node];
  for (const next of nodes) if (next === node || enters(next)) for (const child of childrenOf(next)) nodes.push(child);
  return nodes;
}

/** The variable that a name stands for, if the function declares that itself. */
export function localOf({ variables }: Syntax, node: AnyNode): Variable | undefined {
  const variable = variables.get(node);
  return typeof variable === "object" ? variable : undefined;
}

/** The variable that a pattern declares, if it is a plain name and nothing else is ever assigned to it. */
export function constantAt(syntax: Syntax, pattern: AnyNode): Variable | undefined {
  const variable = localOf(syntax, pattern);
  return variable?.references.every((each) => !each.isWrite() || each.identifier === pattern) ? variable : undefined;
}

/** The name of the module that an expression loads, if it is an `import()` or a `require`. */
export function importedBy(node: AnyNode, { variables }: Syntax): AnyNode | undefined {
  if (node.type === "ImportExpression") return node.source;
  return node.type === "CallExpression" && variables.get(node.callee) === "require" ? node.arguments[0] : undefined;
}

/** A property's name, if the code spells it out. */
export function keyNameOf(key: AnyNode, isComputed: boolean): string | undefined {
  if (key.type === "PrivateIdentifier") return `#${key.name}`;
  if (key.type === "Identifier" && !isComputed) return key.name;
  return key.type === "Literal" ? String(key.value) : undefined;
}

/** The `a` of `a.b[c]`. */
export function baseOf(node: AnyNode): AnyNode {
  return node.type === "MemberExpression" ? baseOf(node.object) : node;
}

/** Nothing, if the text is native code or in a syntax that the parser does not know. */
export function syntaxOf(source: string): Syntax | undefined {
  const { parse, analyze } = loadParser();
  for (const [before, after] of WRAPPINGS) {
    let program: AnyNode;
    try {
      program = parse(`${LEAD}${before}${source}${after}})`, OPTIONS);
    } catch {
      continue;
    }
    // The outermost function or class that ends where the text does.
    const end = LEAD.length + before.length + source.length;
    const root = nodesWithin(program).find((node) => node.end === end && /Function|ClassExpression/.test(node.type));
    const variables = new Map<AnyNode, Variable | string>();
    for (const scope of analyze(program, { ecmaVersion: 2022, ignoreEval: true, fallback: "iteration" }).scopes) {
      for (const variable of scope.variables) for (const name of variable.identifiers) variables.set(name, variable);
      for (const { identifier, resolved } of scope.references) variables.set(identifier, resolved ?? identifier.name);
    }
    return { root: root as Syntax["root"], variables };
  }
  return undefined;
}
