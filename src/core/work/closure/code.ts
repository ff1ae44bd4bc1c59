import { hash } from "node:crypto";
import type { AnyNode } from "acorn";
import { choicesIn, fallbacksIn, unusedValuesIn } from "./conditions.js";
import type { Callable } from "./inspector.js";
import { logConditionsOf, logsIn } from "./logs.js";
import { isNode, localOf, nodesWithin, type Syntax, syntaxOf } from "./syntax.js";

/** All that follows from a function's text. */
export interface Code extends Syntax {
  readonly digest: string;
  /** The names that it takes from outside itself. */
  readonly free: readonly string[];
  readonly logs: ReadonlySet<AnyNode>;
  /** The conditions of warnings that are given once. */
  readonly guards: ReadonlySet<AnyNode>;
  /** The expressions that are only tested or assigned to, and the methods that are called. */
  readonly unusedValues: ReadonlySet<AnyNode>;
  /** All that is in the conditions which choose what it gives. */
  readonly choices: ReadonlySet<AnyNode>;
  /** The code that runs only if a file is missing, or once something has failed. */
  readonly fallbacks: ReadonlySet<AnyNode>;
  /** Where it says `this` or `super`, and means its own. */
  readonly receivers: ReadonlySet<AnyNode>;
  readonly needsLexicalThis: boolean;
  /** It has no free name, no `import()` and no outer `this`. */
  readonly isClosed: boolean;
  /** For each parameter, whether it does more with it than log. */
  readonly usesParameter: readonly boolean[];
  /** From this position on, it takes its arguments as a list. */
  readonly restFrom: number;
  /** The expressions that it returns. */
  readonly returned: readonly AnyNode[];
}

const LAYOUT = new Set(["start", "end", "range", "raw", "shorthand"]);
const OWN_THIS = new Set(["FunctionExpression", "FunctionDeclaration", "PropertyDefinition", "StaticBlock"]);
const MOST_KEPT = 5000;
/** By text, since a loop makes a new function for each of its steps. */
const known = new Map<string, Code | undefined>();

/** 128 bits, in 22 characters. */
export const digest128 = (text: string): string => hash("sha256", text, "base64url").slice(0, 22);

/** With a step's id in it, so that equal values of two steps do not show as equal in history. */
export const digestFor = (id: string, texts: readonly unknown[]): string => digest128(JSON.stringify([id, ...texts]));

export const functionText = (fn: Callable): string => Function.prototype.toString.call(fn);

/** Without comments, layout and logs. Variables are numbered, since a bundler renames them when other code changes. */
function tokensOf({ root, variables }: Syntax, logs: ReadonlySet<AnyNode>): Pick<Code, "digest" | "free"> {
  const numbers = new Map<unknown, number>();
  const tokens = JSON.stringify({ ...root, id: null }, function (this: { shorthand?: boolean }, key, value) {
    // The raw text of a template, which is no node, is what `String.raw` gives.
    if (LAYOUT.has(key) && !(key === "raw" && !isNode(this))) return undefined;
    if (typeof value === "bigint" || value instanceof RegExp) return String(value);
    if (Array.isArray(value)) return value.filter((each) => !logs.has(each));
    // In `{ a }`, one node may stand for both the key and the variable.
    const variable = key === "key" && this.shorthand ? undefined : variables.get(value);
    if (variable === undefined) return value;
    if (!numbers.has(variable)) numbers.set(variable, numbers.size);
    return [typeof variable, numbers.get(variable)];
  });
  return { digest: digest128(tokens), free: [...numbers.keys()].filter((variable) => typeof variable === "string") };
}

function codeFrom(syntax: Syntax): Code {
  const { root, variables } = syntax;
  const logs = logsIn(syntax);
  const { digest, free } = tokensOf(syntax, logs);
  const own = nodesWithin(root, ({ type }) => !OWN_THIS.has(type)).filter((node) => !logs.has(node));
  const receivers = new Set(own.filter(({ type }) => type === "ThisExpression" || type === "Super"));
  const needsLexicalThis = root.type === "ArrowFunctionExpression" && receivers.size > 0;
  const isClosed =
    free.length === 0 && !needsLexicalThis && !nodesWithin(root).some(({ type }) => type === "ImportExpression");
  const isUsed = (name: AnyNode): boolean =>
    localOf(syntax, name)?.references.some(({ identifier }) => identifier !== name && !logs.has(identifier)) === true;
  const parameters = "params" in root ? root.params : [];
  const usesParameter = parameters.map((pattern) => nodesWithin(pattern).some(isUsed));
  const takesAll = [...variables.keys()].some((name) => name.type === "Identifier" && name.name === "arguments");
  const hasRest = parameters.at(-1)?.type === "RestElement";
  const restFrom = takesAll ? 0 : hasRest ? parameters.length - 1 : Number.POSITIVE_INFINITY;
  const returned = nodesWithin(root, ({ type }) => !type.includes("Function")).flatMap((node) =>
    node.type === "ReturnStatement"
      ? (node.argument ?? [])
      : node === root.body && "expression" in root && root.expression
        ? node
        : [],
  );
  const guards = logConditionsOf(logs, syntax);
  return {
    ...syntax,
    digest,
    free,
    logs,
    guards,
    choices: choicesIn(syntax),
    fallbacks: fallbacksIn(syntax),
    unusedValues: unusedValuesIn(syntax),
    receivers,
    needsLexicalThis,
    isClosed,
    usesParameter,
    restFrom,
    returned,
  };
}

/** Nothing, if the function is native or cannot be parsed. */
export function codeOf(fn: Callable): Code | undefined {
  const source = functionText(fn);
  if (known.has(source)) return known.get(source);
  const syntax = syntaxOf(source);
  if (known.size === MOST_KEPT) known.clear();
  return known.set(source, syntax && codeFrom(syntax)).get(source);
}
