// A host loads rule files itself, but skips some and cuts long ones. The hooks supply the rest, and ask the model for bans.
import * as z from "zod";
import { outranks } from "../../core/model/authority.js";
import { BookmarkFamily } from "../../core/model/bookmarks.js";
import { meets } from "../../core/model/scope.js";
import { firstFew } from "../../core/model/wording.js";
import type { Brief, Item } from "../../index.js";
import { checkoutKey } from "../folder.js";
import { guardsInWords, guardsOf } from "../project/guards.js";
import { type KnownFile, RULES_HEADING } from "../project/rule-files.js";
import { listUnder, MOST_CONTEXT } from "./answer.js";
import type { HookEvent } from "./event.js";
import { ruleLinesOf } from "./news.js";
import type { HookSession } from "./session.js";

/** By checkout and then by file, the words that a model was asked about, and the prompt that the question came before. */
const ASKED = new BookmarkFamily("asked:", () =>
  z.record(z.string(), z.object({ digest: z.string(), prompt: z.string() })),
);

/** With more nested files than this, each waits until the agent works in its folder. */
const FEW_NESTED = 3;

const isAbove = (names: readonly string[], [folder]: readonly string[] = []): boolean =>
  names.some((name) => name.startsWith(`${folder}/`));

/** Gives whether the host puts a rule before this agent's model by itself. */
export function loadedBy({ host, ruleFiles, flags }: HookSession, event: HookEvent): (rule: Item) => boolean {
  const { files, lineOf } = ruleFiles;
  const loaded = new Set(files.flatMap((file) => (!flags.isGuest && host.loads(file, files, event) ? file.name : [])));
  return (rule) => {
    const line = lineOf(rule);
    return line?.files.some((name) => loaded.has(name)) === true && !(line.isLate && host.cutsLongFiles);
  };
}

/** The lines of the rules that the model lacks: formal ones, then heard ones, then a model's. The last are the first cut. */
export function missingRules(session: HookSession, event: HookEvent, brief: Brief, isWanted?: (rule: Item) => boolean) {
  const [isLoaded, seen] = [loadedBy(session, event), session.seen.names];
  const isInView = ({ scope }: Item): boolean => !scope.folder || !scope.worktree || isAbove(seen, scope.folder);
  // A host may keep a file as it was when the session began.
  const isAsLoaded = ({ status, proposals, version, provenance }: Item): boolean =>
    status === "valid" && !proposals && (version === 1 || provenance.seq <= session.start);
  return Array.from(ruleLinesOf(brief), ([id, line]) => ({ rule: session.ledger.get(id) as Item, line }))
    .filter(({ rule }) => (isWanted ?? isInView)(rule) && !(isLoaded(rule) && isAsLoaded(rule)))
    .map(({ rule, line }) => ({ line, rank: outranks(rule.authority, "agent") ? Number(rule.heard === true) : 2 }))
    .sort((a, b) => a.rank - b.rank);
}

/** Asks the model, once for each change of these files, to say what they forbid. */
async function askAbout(session: HookSession, files: readonly KnownFile[]): Promise<string> {
  const { ledger, ruleFiles, folder } = session;
  const [prompt, asked = {}] = [session.names.prompt(1), ASKED.get(ledger, checkoutKey(folder))];
  // A session that ended before its first prompt never put the question to a model.
  const wasAsked = ({ name, digest }: KnownFile): boolean =>
    asked[name]?.digest === digest && (asked[name].prompt === prompt || ledger.get(asked[name].prompt) !== undefined);
  const fresh = files.filter((file) => meets(file.reach, session.reach) && file.hasProse && !wasAsked(file));
  if (fresh.length === 0 || ruleFiles.pending) return "";
  const value = { ...asked, ...Object.fromEntries(fresh.map(({ name, digest }) => [name, { digest, prompt }])) };
  await ledger.apply([ASKED.set(value, checkoutKey(folder))]);
  const [names, { lineOf }] = [fresh.map(({ name }) => name), ruleFiles];
  const rules = session.rules().filter((rule) => lineOf(rule)?.files.some((file) => names.includes(file)));
  const guards = rules.flatMap((rule) => guardsOf(ledger, rule, folder));
  const known = guardsInWords(guards, 30);
  return [
    `New or changed instruction files: ${firstFew(names, 20)}.`,
    "For each sentence in them that forbids running a command or changing a path, call `ledger_rule` once, with the sentence as `words`, and with `forbids`. The user is then asked before such a call.",
    "Leave out advice, code style, and any command that the file also tells you to run.",
    `${known && `The user is already asked before a call that ${known}. `}If nothing is left, just go on.`,
  ].join(" ");
}

/** At a start or a prompt. */
export function guardRequest(session: HookSession): Promise<string> {
  const { files } = session.ruleFiles;
  const [nested, seen] = [files.filter(({ reach }) => reach.folder), session.seen.names];
  const isDue = ({ reach }: KnownFile): boolean =>
    !reach.folder || nested.length <= FEW_NESTED || isAbove(seen, reach.folder);
  return askAbout(session, files.filter(isDue));
}

/** For a call that has first used a file in a folder with rules of its own. `known` are the files that were used before. */
export async function enteringNote(session: HookSession, event: HookEvent, known: string[], used: string[]) {
  const isEntered = (folder?: readonly string[]): boolean =>
    folder !== undefined && isAbove(used, folder) && !isAbove(known, folder);
  const files = session.ruleFiles.files.filter(({ reach }) => isEntered(reach.folder));
  if (files.length === 0) return [];
  const lines = missingRules(session, event, session.brief(), ({ scope }) => isEntered(scope.folder)).map(
    ({ line }) => line,
  );
  const rules = listUnder(session.host, MOST_CONTEXT / 2, RULES_HEADING, lines);
  return [rules, event.agent_id ? "" : await askAbout(session, files)];
}
