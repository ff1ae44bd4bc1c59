import { existsSync } from "node:fs";
import { join } from "node:path";
import { firstFew, quote } from "../../core/model/wording.js";
import type { Item } from "../../index.js";
import { isIrreversible } from "../calls/irreversible.js";
import { settlementOf } from "../calls/outcome.js";
import { Carrying, keepsContent } from "../project/carrying.js";
import { Repeats } from "../project/repeats.js";
import { isCorrecting } from "../project/speaker.js";
import { workNamed } from "../project/written.js";
import type { CodingCall } from "../session.js";
import { type Answer, MOST_CONTEXT, tellModel, tellPerson } from "./answer.js";
import { endingIn } from "./call.js";
import { correctedByCall } from "./corrected.js";
import type { CallEvent } from "./event.js";
import { filesGenerated } from "./generated.js";
import { ruleNews } from "./news.js";
import { howToSettle } from "./questions.js";
import type { Scene } from "./scene.js";
import { trackAfterCall } from "./tracking.js";

/** Output that is kept for reading is no work of the agent's. */
const SCRATCH = /\.(?:log|out|tmp|bak|pid)$|(?:^|\/)(?:node_modules|\.git)\//;

export async function afterTool(
  scene: Scene,
  event: CallEvent,
  call: CodingCall,
  list: readonly string[],
): Promise<Answer> {
  const { host, session } = scene;
  const outcome = isIrreversible(list, call) ? await end(scene, event, call, list) : "";
  const files = await noteFiles(scene, call, event.hook_event_name === "PostToolUseFailure");
  const tracked = call.nature === "lookup" ? undefined : await trackAfterCall(scene, event, call);
  const forPerson = [...(tracked?.forPerson ?? []), ...(isCorrecting(call.name) ? correctedByCall(scene) : [])];
  const said = [outcome, files, tracked?.forModel].filter(Boolean).join("\n");
  // A subagent shares the session's cursor, and what it is told never reaches the session's own model.
  const news = event.agent_id ? "" : ruleNews(scene, MOST_CONTEXT - host.sizeOf(said) - 2);
  if (news) await session.workspace.cursor.save();
  const text = [said, news].filter(Boolean).join("\n");
  return { ...tellPerson(host, forPerson), ...tellModel(event.hook_event_name, text) };
}

/** Gives an irreversible call its outcome. Now is when the model can best find out one that is in doubt. */
async function end({ session, host, project }: Scene, event: CallEvent, call: CodingCall, list: readonly string[]) {
  const { ledger } = session;
  const settlement = settlementOf(call, endingIn(event, host, call), list);
  const id = await session.end(call, settlement);
  if (settlement.phase !== "failed") await (await Repeats.after(ledger, project, call, list)).note(id);
  if (ledger.get(id)?.phase !== "in-doubt") return "";
  const doubt = `Neither the exit status nor the output shows whether ${quote(ledger.get(id)?.title ?? "")} went through.`;
  return `${doubt} Find that out before you go on, and do not just repeat it. ${howToSettle([id])}`;
}

async function noteFiles(scene: Scene, call: CodingCall, hasFailed: boolean): Promise<string> {
  const { session, project } = scene;
  const { workspace, ledger } = session;
  // A command line can change a file and fail afterwards.
  const edits = hasFailed ? [] : call.edits;
  const { seq } = ledger;
  const changed = await workspace.noteOwnChanges([...edits, ...call.touches]);
  const repair = hasFailed ? undefined : await workspace.noteSeen([...edits, ...call.reads]);
  // A known file shows whether it changed. Of any other, a failed command is no reason to close the entry.
  const mayHaveChanged = (name: string): boolean =>
    !existsSync(join(project.root, name)) ||
    (workspace.known([name]).length === 0 && !((hasFailed || keepsContent(call)) && session.written.has(name)));
  const byShell = [...changed, ...call.changes.filter(mayHaveChanged), ...(await filesGenerated(scene, call))];
  const carrying = new Carrying(session);
  const moves = (await carrying.movesBy(call)).filter(({ to }) => !SCRATCH.test(to));
  const moved = moves.flatMap(({ from, to, isCopy }) => (isCopy ? to : [from, to]));
  const written = [...new Set([...edits, ...byShell.filter((name) => !SCRATCH.test(name)), ...moved])];
  if (written.length > 0) {
    await carrying.around({ written, edits, moves, seq }, () => session.edit({ ...call, edits }, written));
  }
  if (!repair?.reopened.length) return "";
  const files = repair.changed.map(({ id }) => workspace.nameOf(ledger.get(id) as Item));
  return `${firstFew(files)} changed since it was last read. Look again at ${firstFew(workNamed(ledger, repair.reopened), 10)}.`;
}
