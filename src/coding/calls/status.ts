import type { AndOr, Pipeline, Statement, SyntaxNode } from "unbash";

/** What a line's exit status says of one part of it. In `git push | tail`, success says nothing of the push. */
export interface StatusMeaning {
  /** If the line succeeded, so did this. */
  readonly success?: boolean;
  /** If the line failed, this failed or did not run. */
  readonly failure?: boolean;
  /** The shell's `pipefail` is on here. */
  readonly pipesFail?: boolean;
}

type ChildMeanings = [SyntaxNode, StatusMeaning][];

export const OF_WHOLE_LINE: StatusMeaning = { success: true, failure: true };

/** With the quotes taken off. Only a simple command has any. */
export const wordsOfNode = (node: SyntaxNode): string[] =>
  node.type === "Command" && node.name
    ? [node.name.value, ...node.args.map((arg) => (arg.type === "Word" ? arg.value : arg.text))]
    : [];

const neverFails = (node: SyntaxNode): boolean => /^(?:echo|printf|true|tail|head|cat|tee)$/.test(wordsOfNode(node)[0]);

function ofList(statements: readonly Statement[], { success, failure, pipesFail }: StatusMeaning): ChildMeanings {
  let exitsOnError = false;
  return statements.map((statement, at) => {
    const setting = wordsOfNode(statement.command).join(" ");
    if (setting.startsWith("set ")) {
      if (/ [-+](?:\w*e|o errexit)/.test(setting)) exitsOnError = / -(?:\w*e|o errexit)/.test(setting);
      if (setting.includes("pipefail")) pipesFail = / -\w*o pipefail/.test(setting);
    }
    if (statement.background) return [statement, {}];
    if (at === statements.length - 1) return [statement, { success, failure, pipesFail }];
    // `set -e` lets a failure before `&&` pass.
    return [statement, { success: success && exitsOnError && statement.command.type !== "AndOr", pipesFail }];
  });
}

function ofChain({ commands, operators }: AndOr, { success, failure, pipesFail }: StatusMeaning): ChildMeanings {
  const lastOr = operators.lastIndexOf("||");
  const lastFallible = commands.findLastIndex((command) => !neverFails(command));
  return commands.map((command, at) => [
    command,
    {
      // What comes right after `||` need not have run.
      success: success && (lastOr < 0 || at > lastOr + 1),
      failure: failure && at >= lastFallible,
      pipesFail,
    },
  ]);
}

function ofPipeline({ commands, prefixes }: Pipeline, { success, failure, pipesFail }: StatusMeaning): ChildMeanings {
  if (prefixes.some(({ type }) => type === "Negation")) return [];
  const lastFallible = commands.findLastIndex((command) => !neverFails(command));
  return commands.map((command, at) => {
    const isLast = at === commands.length - 1;
    // What feeds a command can fail after that command has done its work.
    const isFed = pipesFail && at > 0;
    return [command, { success: success && (isLast || pipesFail), failure: failure && !isFed && at >= lastFallible }];
  });
}

/** The parts of a node that its status says something of. Loops, branches and substitutions have none. */
export function meaningForChildren(node: SyntaxNode, meaning: StatusMeaning): ChildMeanings {
  switch (node.type) {
    case "Script":
    case "CompoundList":
      return ofList(node.commands, meaning);
    case "AndOr":
      return ofChain(node, meaning);
    case "Pipeline":
      return ofPipeline(node, meaning);
    case "Statement":
    case "Redirected":
      return [[node.command, meaning]];
    case "Subshell":
    case "BraceGroup":
      return [[node.body, meaning]];
    default:
      return [];
  }
}
