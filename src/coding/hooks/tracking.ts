// Whose change to a rule file is it? The person's, unless a call of the agent's has just ended, or has not been seen to.

import { fieldsOf } from "../../agent/loose.js";
import { shortDigest } from "../../agent/names.js";
import { quote } from "../../core/model/wording.js";
import { isModelsShell } from "../../core/platform/shell.js";
import { inMainCheckout } from "../../core/platform/worktree.js";
import type { Command } from "../../index.js";
import { scopeOf } from "../folder.js";
import { RULE_FILES, RuleFiles, type Tracked } from "../project/rule-files.js";
import type { CodingCall } from "../session.js";
import type { CallEvent, HookEvent } from "./event.js";
import type { Scene } from "./scene.js";
import { understoodIn } from "./understood.js";

/** The calls that may be changing a rule file and have not ended, and whether each went on in the background. */
type Unended = Readonly<Record<string, boolean>>;

const MOVES_FILES =
  /^(?:git|gh) .*\b(?:checkout|switch|pull|merge|rebase|reset|stash|restore|cherry-pick|revert|apply|am)\b/;
const MOST_TOLD = 5;

const bookmarkOf = ({ project }: Scene): string => `unended:${shortDigest(scopeOf(project))}`;
const unendedIn = (scene: Scene): Unended => (scene.user.bookmark(bookmarkOf(scene)) ?? {}) as Unended;
const keyOf = ({ callId, input }: CodingCall): string => shortDigest(callId ?? input);

async function store(scene: Scene, calls: Unended): Promise<void> {
  const value = Object.keys(calls).length > 0 ? calls : null;
  await scene.session.ledger.apply([{ op: "bookmark", name: bookmarkOf(scene), value }]);
}

function namesRuleFile({ edits, changes, line = "", nature, commands }: CodingCall): boolean {
  if (nature !== "effect") return false;
  const isNamed =
    [...edits, ...changes].some((name) => RULE_FILES.includes(name)) || /\b(?:AGENTS|CLAUDE)\./.test(line);
  return isNamed || commands.some(({ words }) => MOVES_FILES.test(words.slice(0, 4).join(" ")));
}

/** Before a call. If it never reports, what it does to a rule file must still not pass as the person's. */
export async function watchCall(scene: Scene, call: CodingCall): Promise<void> {
  if (namesRuleFile(call)) await store(scene, { ...unendedIn(scene), [keyOf(call)]: false });
}

/** The agent may make a worktree and work there, with no start or prompt in between. */
export async function enterWorktree({ project, ruleFiles, user, session }: Scene): Promise<void> {
  if (project.worktree === undefined || ruleFiles.isTracked) return;
  const main = { root: inMainCheckout(project.root), isRooted: true };
  await ruleFiles.inherit(new RuleFiles({ user, agent: session.ledger }, main));
  session.workspace.cursor.show(({ scope }) => scope.worktree?.[0] === project.worktree);
}

export async function trackAfterCall(scene: Scene, event: CallEvent, call: CodingCall) {
  // An editing tool changes only the files that it names.
  if ((call.edits.length > 0 && !namesRuleFile(call)) || call.name.startsWith("mcp__reliance__")) return undefined;
  await enterWorktree(scene);
  const tracked = await scene.ruleFiles.track("agent");
  const { [keyOf(call)]: watched, ...others } = unendedIn(scene);
  const goesOn = Boolean(fieldsOf(event.tool_response).backgroundTaskId) || /(?<![&>|])&(?![&>])/.test(call.line ?? "");
  if (watched !== undefined) await store(scene, goesOn ? { ...others, [keyOf(call)]: true } : others);
  const forModel = tracked.proposed ? pendingNote(scene, tracked.proposed) : "";
  return { forPerson: report(scene, { ...tracked, warnings: [] }), forModel };
}

/** At a start or a prompt. Gives lines for the person. */
export async function trackRuleFiles(scene: Scene, event: HookEvent): Promise<string[]> {
  const { ruleFiles, session, host, project } = scene;
  const unended = Object.entries(unendedIn(scene));
  const tracked = await ruleFiles.track(unended.length > 0 || isModelsShell() ? "agent" : "user");
  const isStartup = event.hook_event_name === "SessionStart" && event.source === "startup";
  const isAfresh = tracked.proposed || isStartup;
  const left = unended.filter(([, goesOn]) => goesOn && !isAfresh);
  if (left.length < unended.length) await store(scene, Object.fromEntries(left));
  if (tracked.isFirst) {
    const [loaded, { filesOf }] = [host.loadedFiles(project.root, event), ruleFiles];
    session.workspace.cursor.show((item) => filesOf(item).some((file) => loaded.includes(file)));
  }
  // One line in the middle of a long run is easily missed.
  return report(scene, isStartup ? { ...tracked, proposed: ruleFiles.pending } : tracked);
}

function changesIn({ user }: Scene, commands: readonly Command[]): string {
  const describe = (command: Command): string => {
    const { op, id, text = user.get(id)?.text ?? "" } = command as Command & { id: string; text?: string };
    return `${op === "retract" ? "drops" : op === "revise" ? `rewords ${id} as` : "adds"} ${quote(text)}`;
  };
  const more = commands.length > MOST_TOLD ? ` and ${commands.length - MOST_TOLD} more` : "";
  return commands.slice(0, MOST_TOLD).map(describe).join(", ") + more;
}

/** For the model, which would otherwise find the files saying one thing and the ledger another, with no reason given. */
export function pendingNote(scene: Scene, proposed = scene.ruleFiles.pending): string {
  if (!proposed) return "";
  return `A change to the rule files ${changesIn(scene, proposed.commands)}. It came with an agent's edit or command, so the rules stay as they were until the user runs \`reliance approve ${proposed.id}\`. If it bears on your work, ask the user.`;
}

function report(scene: Scene, { applied, proposed, warnings, isFirst }: Tracked): string[] {
  const texts = applied.flatMap((command) => ("text" in command && command.text) || []);
  const checks = understoodIn(texts, scene.project);
  const files = [...new Set(applied.flatMap(({ source }) => source ?? []))].join(" and ");
  const taken = isFirst
    ? `Tracking ${applied.length} ${applied.length === 1 ? "rule" : "rules"} from ${files}.`
    : `A change to the rule files ${changesIn(scene, applied)}.`;
  const proposal =
    proposed &&
    `A change to the rule files ${changesIn(scene, proposed.commands)}. It came with the agent's edit or command, so the rules stay as they were unless you run \`reliance approve ${proposed.id}\` (or \`decline\`).`;
  return [...warnings, ...(applied.length > 0 ? [taken + checks] : []), ...(proposal ? [proposal] : [])];
}
