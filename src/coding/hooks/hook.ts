import { appendFileSync } from "node:fs";
import { isWithin } from "../../core/platform/location.js";
import { isFile, rootOf } from "../../core/platform/place.js";
import { open } from "../../index.js";
import { claimsAuthority } from "../calls/authority.js";
import { isIrreversible } from "../calls/irreversible.js";
import { afterTool } from "./after-tool.js";
import type { HookAnswer } from "./answer.js";
import { beforeTool } from "./before-tool.js";
import { codingCallIn } from "./call.js";
import { type HookEvent, isBeforeCall } from "./event.js";
import { type IrreversibleList, irreversibleIn } from "./irreversible.js";
import { type HookOptions, type Project, projectOf } from "./project.js";
import { onPrompt, typedByPerson } from "./prompt.js";
import { HookSession } from "./session.js";
import { onStart, onSubagent } from "./start.js";
import { onStop } from "./stop.js";
import { isUpToDate, leaveWatchlist, readWatchlist, type Watchlist, watchlistOf } from "./watchlist.js";
import { noteCheckout } from "./worktrees.js";

type Handler = (session: HookSession) => Promise<HookAnswer>;

/** What an event calls for, if it has a use for the ledger. A call in some other folder must make no ledger there. */
function handlerOf(event: HookEvent, project: Project, list: IrreversibleList, options: HookOptions): Handler | false {
  const { hasLedger, isChosen, host, location } = project;
  switch (event.hook_event_name) {
    case "SessionStart":
      return (hasLedger || (isChosen && !options.isGuest)) && ((session) => onStart(session, event));
    case "SubagentStart":
      return hasLedger && ((session) => onSubagent(session, event));
    case "UserPromptSubmit": {
      const typed = typedByPerson(event, host);
      return typed !== undefined && ((session) => onPrompt(session, event, typed));
    }
    case "Stop":
      return hasLedger && ((session) => onStop(session, event));
    default: {
      const [call, isBefore] = [codingCallIn(event, project), isBeforeCall(event)];
      // A call may run anywhere, so its folder alone does not show that a project is there.
      const isAtHome = host.canAsk && options.here !== undefined && isWithin(rootOf(location), options.here);
      const hasUse = (): boolean =>
        isIrreversible(list.entries, call) ||
        claimsAuthority(call) ||
        (!isBefore && call.reads.length + call.edits.length > 0);
      const isDue = hasLedger || ((isChosen || isAtHome) && hasUse());
      return isDue && ((session) => (isBefore ? beforeTool : afterTool)(session, event, call));
    }
  }
}

/** Answers one event the long way. */
export async function answer(event: HookEvent, options: HookOptions = {}): Promise<HookAnswer> {
  const project = projectOf(event, options);
  if (!project) return {};
  // Claude Code runs this file before the model's commands. Without it, a `reliance` among them would act as the user.
  if (event.hook_event_name === "SessionStart" && process.env.CLAUDE_ENV_FILE)
    appendFileSync(process.env.CLAUDE_ENV_FILE, "export RELIANCE_AS=agent\n");
  const list = irreversibleIn(project.root);
  const handle = handlerOf(event, project, list, options);
  if (!handle) return {};

  const said = await inLedger(project, event.session_id, list, options, handle);
  return list.warning && isBeforeCall(event) ? { ...said, systemMessage: list.warning } : said;
}

async function inLedger(project: Project, id: string, list: IrreversibleList, options: HookOptions, handle: Handler) {
  const { location, name, worktree } = project;
  // Relative probes start from the main checkout, whichever worktree looks at them.
  const root = worktree && isFile(location) ? rootOf(location) : project.root;
  const earlier = readWatchlist(project, id);
  const earlierSeq = earlier && project.hasLedger && isUpToDate(earlier, project) ? earlier.seq : undefined;
  const user = (await open(location, { name, origins: options.origins, root, actor: "user" })).untracked();
  let left: [watchlist: Watchlist, seq: number | undefined] | undefined;
  try {
    const session = new HookSession(user, id, project, list, options);
    session.seen.takeOver(earlier?.files ?? [], earlierSeq);
    session.ruleFiles.stamps = earlier?.ruleStamps;
    await noteCheckout(session);
    const said = await handle(session);
    // A question must reach the person, whatever becomes of a write after it.
    if (said.hookSpecificOutput?.permissionDecision) return said;
    await session.cursor.save();
    // A worktree has no rules until a hook has entered it.
    left = [watchlistOf(session, earlier), worktree && !session.ruleFiles.isTracked ? undefined : user.seq];
    return said;
  } finally {
    await user.close();
    // Without a watchlist the next hook is only slower.
    if (left) await leaveWatchlist(project, id, ...left).catch(() => {});
  }
}
