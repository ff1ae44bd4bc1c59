// What a prompt's hook or any verb does about checkpoints. The code that takes or moves one is loaded on demand.
import * as z from "zod";
import { BookmarkFamily } from "../../core/model/bookmarks.js";
import { type Ledger, RelianceError } from "../../index.js";
import { hasOlderCheckpoints } from "./stored.js";

export const AT_EACH_PROMPT = new BookmarkFamily("checkpoints:each-prompt", () => z.literal(true));

/** Trouble with a checkpoint must not cost the other work, so it becomes a warning. */
const warningOf = (failure: string) => (error: unknown) => {
  if (!(error instanceof RelianceError)) throw error;
  return `${failure} ${error.message}`;
};

/** Moves an earlier release's checkpoints out of the reach of `git push`. A caller that `writes` has that noted for good. */
export async function shelterCheckpoints(ledger: Ledger, location: string, here: string, writes = false) {
  if (!hasOlderCheckpoints(ledger)) return undefined;
  const { moveCheckpoints } = await import("../../upgrade/checkpoints.js");
  return moveCheckpoints(ledger, location, here, writes).catch(
    warningOf("Old checkpoints could not be moved out of refs/reliance."),
  );
}

/** Takes a checkpoint if the project has asked for one at each prompt. It gives any warning. */
export async function checkpointAtPrompt(ledger: Ledger, location: string, here: string, prompt: string) {
  const trouble = await shelterCheckpoints(ledger, location, here, true);
  if (trouble || !AT_EACH_PROMPT.get(ledger)) return trouble;
  const { takeForPrompt, workspaceAt } = await import("./checkpoints.js");
  return takeForPrompt(workspaceAt(ledger, location, here), prompt).catch(
    warningOf("The checkpoint at this prompt failed."),
  );
}
