import type { Identifier, Node, parse } from "acorn";

// The part of eslint-scope that is used, in terms of acorn's nodes.

export interface Variable {
  readonly defs: readonly { readonly type: string }[];
  readonly name: string;
  readonly identifiers: readonly Identifier[];
  readonly references: readonly Reference[];
}

export interface Reference {
  readonly identifier: Identifier;
  readonly resolved: Variable | null;
  isWrite(): boolean;
}

export interface Scope {
  readonly variables: readonly Variable[];
  readonly references: readonly Reference[];
}

export function loadParser(): {
  parse: typeof parse;
  analyze(program: Node, options: object): { readonly scopes: readonly Scope[] };
};
