import { withoutEmphasis } from "./markup.js";

/** A command that a rule forbids: its first words, and for a push, perhaps only to some branches. */
export interface ForbiddenCommand {
  readonly entry: string;
  readonly branches?: readonly string[];
}

/** What a rule's words forbid, as far as a hook can check it. */
export interface Prohibitions {
  /** Patterns as in `.gitignore`. */
  readonly paths: string[];
  /** The paths that the rule lets through all the same. */
  readonly exceptions: string[];
  readonly commands: ForbiddenCommand[];
  /** It is about what is there already, so a new file breaks nothing. */
  readonly sparesNew?: boolean;
  /** It seems to forbid a change or a command, and nothing in it could be read as one. */
  readonly isUnread: boolean;
}

const LONGEST_RULE = 2000;
const NEVER =
  /\b(?:never(?: ever)?|do not(?: ever)?|don't(?: ever)?|(?:must|should|may|shall) (?:not|never)|mustn't|shouldn't|avoid|stop|(?:not allowed|forbidden) to|(?:forbidden|prohibited|banned)(?: \w+){0,2}(?=:)|don'ts|no(?= changes| edits| force| push)):? |^(?:always |only )*use [^.;]{1,80}?(?:, not| instead of| rather than) /gi;
const CHANGE =
  "(?:(?:chang|modif|edit|touch|alter|updat|delet|remov|overwrit|rewrit|renam|hand-edit)(?:e|y|s|es|ing|ying)?|writ(?:e|ing)(?= to| in))";
const CHANGING = new RegExp(
  `^(?:(?:manually|directly|make any|make) )?${CHANGE}(?:(?:,? or|,? and|,) ${CHANGE}){0,4}:? `,
  "i",
);
const RUNNING =
  /^(?:(run|running|execute|executing|invoke)|use|using|call|calling|do|pass)(?: (?:these|the following)(?: \w+)?)?:? /i;
const FILLER =
  /^(?:(?:the|a|any|all|our|my|anything|files?|code|contents?|existing|generated|in|into|inside|under|within|of|to|folder|directory|command) )+/i;
const PASSIVE =
  / (?:(?:folder|directory|file) )?(?:(?:is|are) (?:strictly )?(?:read-only|off[- ]limits|frozen)|(?:must|should|may) (?:not|never) be (?:changed|modified|edited|touched))/i;
const LEAVING = /\b(?:leave|keep) (.{1,300}?) (?:alone|untouched|unchanged|as (?:it )?is)\b/gi;
const SEPARATOR = /^(?: (?:folder|directory|dir|files?))?(?:,? (?:or|and|nor)|,| \/) /;
/** Unicode's rules, which `piecesOf` follows, end no sentence before a dot: "Be careful. .env is read-only." */
const CLAUSE_END = /[.;] /;
const EXCEPTION = /\b(?:except(?: for)?|other than|apart from) /i;
/** A condition that a hook cannot check. One that sends the agent to the user is met by asking. */
const CONDITION =
  /^[^.;]{0,80}?\b(?:yet\b|except to |(?:without|before|until|unless|if|when|while) (?![^.;]{0,60}\b(?:ask|instruct|request|permi|approv|confirm|consent|check\w* with|told|tell|say|ok\b|me\b)))/i;
const PROGRAM =
  /^(?:git|gh|npm|npx|pnpm|yarn|bun|pip3?|python3?|uv|poetry|cargo|docker|kubectl|helm|terraform|rm|sudo|curl|wget|psql|aws|gcloud|prisma)$/;
const KEYWORD = /^(?:import|export|from|as|new|async|await|const|let|var|use|using|type|pub|except|return|select) /;
const END_OF_COMMAND =
  /^(?:in|on|to|for|at|or|and|nor|with|without|unless|until|before|after|if|when|while|because|since|as|from|against|here|again|ever|yourself|directly|locally|manually|anymore|please|instead|yet|commands?|-|—|–)$/i;
const PUSHING =
  /^(force[- ]?)?(push|commit)(?:es|ing|ting)?(?: (?:directly|straight|anything))?(?: (?:to|on|onto|into) (?:the )?`?([\w./-]*\w)`?(?: (?:or|and) `?([\w./-]*\w)`?)?( branch)?)?/i;

const OPENING =
  /\b(?:create|open) (?:an? )?(PR|pull request|issue|release)s?(?=$|[.,;!]| (?:or|unless|without|yourself)\b)/gi;
/** A ban that follows its subject: "`gen/a.ts` - generated, do not edit". */
const AFTERWARDS =
  /^(`[^`]+`)[^`]{1,200}\b(?:do not|don't|never) (?:(edit|modify|change|touch)|run)(?: it| directly| manually| by hand)*(?:[.!)]|$| during)/i;

/** The paths that a text begins with, and what follows them. In backticks, anything is one. */
function pathsAt(text: string, exists: (path: string) => boolean): [string[], string] {
  const paths: string[] = [];
  for (let rest = text; ; ) {
    const start = rest.replace(FILLER, "");
    const [whole = "", quoted] = /^[`"']([^`"']+)[`"']|^[^\s,;()`]*[^\s,;:.!()`]/.exec(start) ?? [];
    // "The README" is README.md.
    const path = quoted ?? (/^[A-Z]{4,}$/.test(whole) && exists(`${whole}.md`) ? `${whole}.md` : whole);
    const after = start.slice(whole.length);
    const isShaped = /[/*]|^\.\w|\w\.[a-z]\w{0,7}$/i.test(path) && !/^(?:\w+:\/\/|and\/or$)/.test(path);
    // "The tests that fail" is not the folder.
    const isWhole = /^(?:$|[.,;!]| (?:or|and|without|unless|except|by hand|directly|manually|please|for now)\b)/.test(
      after,
    );
    const isNamed = /^ (?:folder|directory|dir)\b/.test(after) || (isWhole && path !== "" && exists(path));
    if (!isShaped && !isNamed && !(whole.startsWith("`") && !/[()\s]/.test(path))) return [paths, paths[0] ? rest : ""];
    paths.push(path.replace(/^\.\//, "/"));
    const separator = SEPARATOR.exec(after)?.[0];
    if (!separator) return [paths, after];
    rest = after.slice(separator.length);
  }
}

/** The commands that a text begins with. Without "run" before it, one must begin with a known program. */
function commandsAt(text: string, isRun: boolean): [ForbiddenCommand[], string] {
  const commands: ForbiddenCommand[] = [];
  for (let rest = text; ; ) {
    const start = rest.replace(/^(?:(?:the|a|any|command|script) )+/i, "");
    const quoted = /^`([^`]+)`|^"([^"]+)"|^'([^']+)'/.exec(start);
    const words = (quoted?.slice(1).join("") ?? /^.*?(?=[,;:.!)]?$|[,;:.!)] | \()/.exec(start)?.[0] ?? "").split(" ");
    const end = quoted ? -1 : words.findIndex((word) => END_OF_COMMAND.test(word));
    const entry = (end < 0 ? words : words.slice(0, end)).join(" ").trim();
    const isOption = /^--\w/.test(entry);
    // In backticks, a word in lower case with arguments is a command, unless it reads as code.
    const isSpelt = start[0] === "`" && /^[a-z][\w.-]*(?: [^\s(){}=;:]+)+$/.test(entry) && !KEYWORD.test(entry);
    const isScript = isSpelt || (isRun && (quoted || /^(?:\.{0,2}\/\S|\S+\.(?:sh|py|[cm]?js)\b|make \w)/.test(entry)));
    if (!entry || !(PROGRAM.test(words[0]) || isScript || isOption)) return [commands, rest];
    commands.push({ entry: isOption ? `* ${words[0]}` : entry.replace(/ (?:<|\.\.\.).*/, "") });
    const after = start.slice(quoted?.[0].length ?? entry.length);
    const separator = SEPARATOR.exec(after)?.[0];
    if (!separator) return [commands, after];
    rest = after.slice(separator.length);
  }
}

/** "Never open a PR or create an issue" names what `gh` does. */
function openingsAt(text: string): ForbiddenCommand[] {
  const found = /^(?:create|open) /i.test(text) ? text.split(CLAUSE_END)[0].matchAll(OPENING) : [];
  return Array.from(found, ([, noun]) => ({ entry: `gh ${/^p/i.test(noun) ? "pr" : noun.toLowerCase()} create` }));
}

/** "Never force-push" and "never commit to main" name commands without spelling them. */
function gitVerbAt(text: string): [ForbiddenCommand[], string] {
  const [, one, others] = /^(commit|push) or ((?:commit|push)\b(?! or).*)/i.exec(text) ?? [];
  if (one) {
    const [commands, rest] = gitVerbAt(others);
    return [commands.flatMap((command) => [{ ...command, entry: `git ${one.toLowerCase()}` }, command]), rest];
  }
  const [whole = "", force, verb, ...places] = PUSHING.exec(text) ?? [];
  const [first, second, isBranch] = places;
  const rest = text.slice(whole.length);
  const isPlace = !first || isBranch || /^(?:main|master|develop|trunk|release|prod|staging)/.test(first);
  if (!verb) return [openingsAt(text), text];
  // "Never commit secrets" forbids no commit.
  if (!force && (!isPlace || !/^(?:$|[.,;!]| (?:without|unless|directly|before|until)\b)/.test(rest))) return [[], ""];
  const entries = force ? ["git push --force*", "git push -f"] : [`git ${verb.toLowerCase()}`];
  return [
    entries.map((entry) => ({ entry, branches: first && isPlace ? [first, second ?? []].flat() : undefined })),
    rest,
  ];
}

/** Reads the paths and commands that a rule forbids. `exists` says whether a plain word is a file or folder here. */
export function prohibitionsIn(rule: string, exists: (path: string) => boolean): Prohibitions {
  const text = withoutEmphasis(rule.slice(0, LONGEST_RULE)).replaceAll("’", "'").replace(/\s+/g, " ");
  const [paths, commands]: [string[], ForbiddenCommand[]] = [[], []];
  let seemsToForbid = false;
  for (const { 0: never, index } of text.matchAll(NEVER)) {
    const clause = text.slice(index + never.length);
    const [changing, running] = [CHANGING.exec(clause), RUNNING.exec(clause)];
    seemsToForbid ||= Boolean(changing ?? running?.[1]);
    const [named, afterPaths] = changing ? pathsAt(clause.slice(changing[0].length), exists) : [[], ""];
    if (!CONDITION.test(afterPaths)) paths.push(...named);
    if (/^(?:forbidden|prohibited|banned) (?:files|paths|folders|directories):/i.test(never))
      paths.push(...pathsAt(clause, exists)[0]);
    const spelt = commandsAt(clause.slice(running?.[0].length), Boolean(running?.[1]) || /commands?:/i.test(never));
    const [run, afterCommands] = spelt[0].length > 0 ? spelt : gitVerbAt(clause);
    // "Don't use curl to test that" leaves curl its other uses.
    const isForPurpose = afterCommands.startsWith(" to ") && run.every(({ entry }) => !entry.includes(" "));
    if (!CONDITION.test(afterCommands) && !isForPurpose) commands.push(...run);
  }
  const [, named, isChange] = AFTERWARDS.exec(text) ?? [];
  if (named && isChange) paths.push(...wholly(named, exists));
  else if (named) commands.push(...commandsAt(named, true)[0]);
  for (const [, subject] of text.matchAll(LEAVING)) paths.push(...wholly(subject, exists));
  for (const sentence of text.split(CLAUSE_END)) {
    const at = sentence.search(PASSIVE);
    if (at > 0) paths.push(...wholly(sentence.slice(0, at), exists));
  }
  const excepted = text.split(EXCEPTION)[1];
  const exceptions = excepted ? pathsAt(excepted, exists)[0] : [];
  const sparesNew =
    /\bexisting\b/i.test(text) ||
    (/\b(?:delet|remov)/i.test(text) && !/\b(?:chang|modif|edit|touch|alter|updat|writ|add|creat)/i.test(text));
  return { paths, exceptions, commands, sparesNew, isUnread: seemsToForbid && paths.length + commands.length === 0 };
}

export const isGuarding = ({ paths, commands }: Prohibitions): boolean => paths.length + commands.length > 0;

export const isBan = (sentence: string, exists = (_path: string): boolean => false): boolean =>
  isGuarding(prohibitionsIn(sentence, exists));

/** The paths in a phrase that holds nothing else. */
function wholly(phrase: string, exists: (path: string) => boolean): string[] {
  const [paths, rest] = pathsAt(phrase, exists);
  return /^(?: (?:folder|directory|dir|files?))?$/.test(rest) ? paths : [];
}
