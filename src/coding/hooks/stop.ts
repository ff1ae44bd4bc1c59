import * as z from "zod";
import { fieldsOf, listOf, stringOf } from "../../agent/loose.js";
import { shortDigest } from "../../agent/names.js";
import { excerpt } from "../../agent/text/excerpt.js";
import { BookmarkFamily } from "../../core/model/bookmarks.js";
import { isWithdrawn } from "../../core/model/item.js";
import { literal } from "../../core/model/wording.js";
import type { Overview } from "../../index.js";
import { checkoutKey } from "../folder.js";
import { suggested } from "../invocation.js";
import { listReturned } from "../project/carrying.js";
import { lastRuns, testsNote } from "../project/checks.js";
import { failedCallsIn } from "../project/failed-calls.js";
import { tidyHeardRules } from "../project/lifetimes.js";
import { withoutMarkup } from "../project/markup.js";
import { contentSeen } from "../project/seen.js";
import { type HookAnswer, listUnder, MOST_CONTEXT, tellPerson } from "./answer.js";
import type { HookEvent } from "./event.js";
import { lookForChanges } from "./files.js";
import { ruleNews } from "./news.js";
import { noteScheduled } from "./prompt.js";
import type { HookSession } from "./session.js";
import { catchUpOnRules } from "./tracking.js";
import { waitingFor, waitingNote } from "./waiting.js";
import { enterWorktree } from "./worktrees.js";

/** By checkout, the digests of the changes that a model was last reminded of. */
const REMINDED = new BookmarkFamily("reminded:", () => z.array(z.string()));
const CRITERIA_HEADING =
  "These criteria are not met. Meet each, and then record what you saw. If one cannot be met, tell the user, and stop.";
const FILES_HEADING =
  "Before you stop: these files have not been looked at since what they rest on changed. If you leave any, tell the user.";

/** Blocks a stop while criteria are unmet, once for each change that leaves files to look at, and once for a test run that is stale or has not passed. */
export async function onStop(session: HookSession, event: HookEvent<"Stop">): Promise<HookAnswer> {
  const { ledger, host } = session;
  const timers = listOf(event.session_crons).map((timer) => stringOf(fieldsOf(timer).prompt));
  await noteScheduled(ledger, timers);
  await enterWorktree(session);
  const ofRules = await catchUpOnRules(session, event);
  // This is said once for each run, so it cannot keep a model from stopping. It may follow the edits that a reminder led to.
  const parts = [await testsNote(session)];
  if (!event.stop_hook_active) {
    await lookForChanges(session);
    const hasReturned = await listReturned(session);
    await tidyHeardRules(session);
    const hasCriteria = ledger.items({ kind: "criterion" }).some(({ status }) => !isWithdrawn(status));
    // An answer counts only while what it rests on still holds, so look again first.
    const status = hasCriteria ? await session.resume() : session.status;
    const unmet = unmetCriteria(session, status, MOST_CONTEXT / 2);
    parts.unshift(
      unmet,
      await reminder(session, status, hasReturned, MOST_CONTEXT - host.sizeOf(unmet + parts[0]) - 4),
    );
  }
  const reason = parts.filter(Boolean).join("\n\n");
  if (reason) return { ...tellPerson(host, ofRules), decision: "block", reason };
  return tellPerson(host, [...ofRules, ...failedCallsIn(ledger)]);
}

function unmetCriteria(session: HookSession, { unmet }: Overview, room: number): string {
  const { ledger, host, folder } = session;
  // What a test or a build showed holds only for the files as they were. A model's probe cannot reach a linked worktree.
  const hasRunChecks = Object.keys(lastRuns(session)).length > 0;
  const probe = hasRunChecks && folder.isRooted ? ["--probe", `tree:${folder.root}`] : [];
  const reopened = unmet.length > 0 ? ledger.items({ status: "reopened" }) : [];
  const lines = unmet
    .filter((id) => ledger.isFor(id))
    .map((id) => {
      const evidence = `evidence-${shortDigest([id, ledger.seq], 6)}`;
      const earlier = reopened.find(({ answers, authority }) => answers === id && authority === "agent");
      const anew = ["--kind", "decision", "--text", "Why it is met", "--relies-on", evidence, "--answers", id];
      const commands = [
        suggested("record", evidence, "--kind", "observation", "--text", "What you saw", ...probe),
        earlier ? suggested("reaffirm", earlier.id, "--relies-on", evidence) : suggested("record", ...anew),
      ];
      return `- ${literal(excerpt(ledger.get(id)?.text ?? "", 1000))}: ${commands.join(", then ")}`;
    });
  return listUnder(host, room, CRITERIA_HEADING, lines);
}

async function reminder(session: HookSession, status: Overview, hasReturned: boolean, room: number): Promise<string> {
  const { ledger, seen, host, folder } = session;
  const waiting = waitingFor(session, status);
  const changes = waiting.map(({ rule }) =>
    shortDigest([rule.id, withoutMarkup(rule.text), contentSeen(rule).digest ?? null, isWithdrawn(rule.status)]),
  );
  const reminded = REMINDED.get(ledger, checkoutKey(folder));
  if (changes.every((change) => !hasReturned && reminded?.includes(change))) return "";
  await ledger.apply([REMINDED.set(changes, checkoutKey(folder))]);
  // The model may not have been told of the change at all.
  const news = ruleNews(session, room / 3);
  await seen.noteTold(seen.untold.filter((file) => waiting.some(({ rule }) => rule.id === file.id)));
  const files = await waitingNote(session, waiting, room - host.sizeOf(news + FILES_HEADING) - 2);
  return [news, FILES_HEADING, files].filter(Boolean).join("\n");
}
