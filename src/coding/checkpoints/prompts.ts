import { type Ledger, RelianceError } from "../../index.js";

const EACH_PROMPT = "checkpoints:each-prompt";
const MOST_KEPT = 100;

export async function setEachPrompt(ledger: Ledger, isOn: boolean): Promise<void> {
  await ledger.apply([{ op: "bookmark", name: EACH_PROMPT, value: isOn || null }]);
}

/** Takes a checkpoint if the project has asked for one at each prompt. Trouble is returned as a warning, and costs no prompt. */
export async function checkpointAtPrompt(
  ledger: Ledger,
  { location, root }: { location: string; root: string },
  prompt: string,
): Promise<string | undefined> {
  if (!ledger.bookmark(EACH_PROMPT)) return undefined;
  const { checkpointsOf, dropCheckpoints, freeName, projectAt, takeCheckpoint } = await import("./checkpoints.js");
  const project = projectAt(ledger, location, root);
  try {
    await takeCheckpoint(project, freeName(ledger, "prompt"), prompt);
    const automatic = checkpointsOf(ledger).filter((each) => each.prompt !== undefined);
    await dropCheckpoints(project, automatic.slice(0, -MOST_KEPT));
    return undefined;
  } catch (error) {
    if (!(error instanceof RelianceError)) throw error;
    return `The checkpoint at this prompt failed. ${error.message}`;
  }
}
