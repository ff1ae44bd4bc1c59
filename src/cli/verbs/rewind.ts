import { leftOutside } from "../../agent/outside.js";
import { checkpointNamed, dropCheckpoints, takeCheckpoint, workspaceAt } from "../../coding/checkpoints/checkpoints.js";
import { AT_EACH_PROMPT } from "../../coding/checkpoints/prompts.js";
import { checkpointAt, rewindWorkspace } from "../../coding/checkpoints/rewind.js";
import { checkpointsOf } from "../../coding/checkpoints/stored.js";
import { adviceOnUnfinished, UNFINISHED_REWIND } from "../../core/model/unfinished.js";
import type { Ledger } from "../../index.js";
import { PREVIEWED } from "../show/repair.js";
import { showCheckpoints, showRewound } from "../show/rewind.js";
import { argument, count, paint, showId, whichApply } from "../show/text.js";
import type { Verb, VerbInput } from "../verb.js";

const UNSAVED = "It does not hold the uncommitted changes in the submodule or nested repository";

async function checkpoint(ledger: Ledger, { name, drop, eachPrompt }: VerbInput, verb: Verb): Promise<void> {
  const workspace = workspaceAt(ledger, verb.location, process.cwd());
  if (name !== undefined) {
    const taken = await takeCheckpoint(workspace, name);
    const kept = taken.files ? ", with the files as they are" : ". This is not a git repository, so no files were kept";
    const warnings = (taken.unsaved ?? []).map((path) => paint("yellow", `${UNSAVED} ${showId(path)}.`));
    verb.print(taken, () => [`Checkpoint ${showId(name)} is at seq ${taken.seq}${kept}.`, ...warnings]);
  } else if (drop) {
    const dropped = [...new Set<string>(drop)].map((each) => checkpointNamed(ledger, each));
    await dropCheckpoints(workspace, dropped);
    verb.print(dropped, () => [`Dropped ${count(dropped.length, "checkpoint")}.`]);
  } else if (eachPrompt) {
    const isOn = eachPrompt === "on";
    await ledger.apply([AT_EACH_PROMPT.set(isOn || null)]);
    verb.print({ eachPrompt: isOn }, () => [`The hooks take ${isOn ? "a" : "no"} checkpoint at each prompt.`]);
  } else {
    const [all, unfinished] = [checkpointsOf(ledger), UNFINISHED_REWIND.get(ledger)];
    const warning = unfinished ? ["", paint("yellow", adviceOnUnfinished(unfinished))] : [];
    verb.print(all, () => [...showCheckpoints(ledger, all), ...warning]);
  }
}

async function rewind(ledger: Ledger, { "name-or-seq": point, workspace, ...options }: VerbInput, verb: Verb) {
  const isSeq = /^\d+$/.test(point);
  const named = isSeq ? workspace && checkpointAt(ledger, Number(point)) : checkpointNamed(ledger, point);
  const seq = named ? named.seq : Number(point);
  const done = workspace
    ? await rewindWorkspace(workspaceAt(ledger, verb.location, process.cwd()), named, options)
    : await ledger.rewind(seq, options);
  const isUndoable = !workspace && !options.dryRun && done.changed.length > 0;
  const { undo = isUndoable ? String(done.seq - 1) : undefined, between } = done as { undo?: string; between?: string };
  const outside = leftOutside(ledger, seq, done);
  const heading = (): string[] => {
    if (options.dryRun)
      return [
        PREVIEWED + (workspace ? " Items that watch files are shown as they are before the files come back." : ""),
      ];
    if (undo === undefined) return ["Nothing changed."];
    const what = `the ledger${workspace ? " and the files" : ", and no file,"}`;
    return whichApply(
      `Rewound ${what} to ${isSeq ? `seq ${point}` : showId(point)}. ${paint("dim", `(seq ${done.seq})`)}`,
      `To undo this: reliance rewind ${argument(undo)}${workspace ? " --workspace" : ""}`,
      between && `What you changed since the first try is in ${showId(between)}.`,
    );
  };
  verb.print({ ...done, undo, outside }, () => [...heading(), ...showRewound(ledger, done, outside)]);
}

export function addRewind(program: Verb): void {
  program
    .verb(
      "checkpoint [name]",
      "name this position, and keep the project's files as they are",
      "checkpoint before-cache",
    )
    .option("--list", "list the checkpoints, as giving no name does")
    .option("--drop <names...>", "forget these checkpoints, and remove the files that only they kept")
    .choice("--each-prompt <switch>", "have the hooks take one at each prompt", ["on", "off"])
    .runs((input, verb) => {
      if (Object.keys(input).length > 1)
        verb.error("error: give a name, --list, --drop or --each-prompt, and only one of them");
      const create = input.name !== undefined || input.eachPrompt === "on";
      return verb.withLedger((ledger) => checkpoint(ledger, input, verb), { create });
    });
  const examples = ["rewind before-cache --workspace --dry-run", 'rewind 42 --reason "The cache made it slower."'];
  program
    .verb("rewind <name-or-seq>", "go back to a checkpoint or a position, and forget no effect", ...examples)
    .option("--workspace", "restore the files too, after taking a checkpoint of the present")
    .option("--dry-run", "show the items, files and effects, and change nothing")
    .takes("reason", "ifSeq")
    .runs((input, verb) => verb.withLedger((ledger) => rewind(ledger, input, verb)));
}
