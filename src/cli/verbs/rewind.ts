import { type Command, Option } from "commander";
import { leftOutside } from "../../agent/outside.js";
import {
  checkpointNamed,
  dropCheckpoints,
  takeCheckpoint,
  type Workspace,
  workspaceAt,
} from "../../coding/checkpoints/checkpoints.js";
import { AT_EACH_PROMPT } from "../../coding/checkpoints/prompts.js";
import { checkpointAt, rewindWorkspace } from "../../coding/checkpoints/rewind.js";
import { checkpointsOf } from "../../coding/checkpoints/stored.js";
import { adviceOnUnfinished, UNFINISHED_REWIND } from "../../core/model/unfinished.js";
import { locate } from "../../core/platform/place.js";
import type { Ledger } from "../../index.js";
import { withFlags } from "../flags.js";
import { showCheckpoints, showRewound } from "../show/rewind.js";
import { argument, count, paint, showId } from "../show/text.js";
import { globalsOf, print, verb, withLedger } from "../verb.js";

interface CheckpointFlags {
  readonly list?: boolean;
  readonly drop?: readonly string[];
  readonly eachPrompt?: "on" | "off";
}

interface RewindFlags {
  readonly workspace?: boolean;
  readonly dryRun?: boolean;
  readonly reason?: string;
  readonly ifSeq?: number;
}

function workspaceOf(command: Command, ledger: Ledger): Workspace {
  return workspaceAt(ledger, locate(globalsOf(command).db), process.cwd());
}

async function checkpoint(name: string | undefined, flags: CheckpointFlags, command: Command): Promise<void> {
  const { list, drop, eachPrompt } = flags;
  if ([name, list, drop, eachPrompt].filter((given) => given !== undefined).length > 1) {
    command.error("error: give a name, --list, --drop or --each-prompt, and only one of them");
  }
  const act = async (ledger: Ledger): Promise<void> => {
    const project = workspaceOf(command, ledger);
    if (name !== undefined) {
      const taken = await takeCheckpoint(project, name);
      const kept = taken.files
        ? ", with the files as they are"
        : ". This is not a git repository, so no files were kept";
      print(command, taken, () => [
        `Checkpoint ${showId(name)} is at seq ${taken.seq}${kept}.`,
        ...(taken.unsaved ?? []).map((path) =>
          paint(
            "yellow",
            `It does not hold the uncommitted changes in the submodule or nested repository ${showId(path)}.`,
          ),
        ),
      ]);
    } else if (drop) {
      const dropped = [...new Set(drop)].map((each) => checkpointNamed(ledger, each));
      await dropCheckpoints(project, dropped);
      print(command, dropped, () => [`Dropped ${count(dropped.length, "checkpoint")}.`]);
    } else if (eachPrompt) {
      const isOn = eachPrompt === "on";
      await ledger.apply([AT_EACH_PROMPT.set(isOn || null)]);
      print(command, { eachPrompt: isOn }, () => [`The hooks take ${isOn ? "a" : "no"} checkpoint at each prompt.`]);
    } else {
      const [all, unfinished] = [checkpointsOf(ledger), UNFINISHED_REWIND.get(ledger)];
      print(command, all, (most) => [
        ...showCheckpoints(ledger, all, most),
        ...(unfinished ? ["", paint("yellow", adviceOnUnfinished(unfinished))] : []),
      ]);
    }
  };
  return withLedger(command, act, { create: name !== undefined || eachPrompt === "on" });
}

function rewind(point: string, { workspace, ...options }: RewindFlags, command: Command): Promise<void> {
  return withLedger(command, async (ledger) => {
    const isSeq = /^\d+$/.test(point);
    const named = isSeq ? workspace && checkpointAt(ledger, Number(point)) : checkpointNamed(ledger, point);
    const seq = named ? named.seq : Number(point);
    const repair =
      named && workspace
        ? await rewindWorkspace(workspaceOf(command, ledger), named, options)
        : await ledger.rewind(seq, options).then((done) => ({
            ...done,
            undo: options.dryRun || done.changed.length === 0 ? undefined : String(done.seq - 1),
          }));
    const result = { ...repair, outside: leftOutside(ledger, seq, repair) };
    print(command, result, (most) => {
      const { undo } = result;
      const body = showRewound(ledger, result, most);
      if (options.dryRun) {
        const caveat = workspace ? " Items that watch files are shown as they are before the files come back." : "";
        return [`Nothing was written. This is what would happen.${caveat}`, ...body];
      }
      if (undo === undefined) return ["Nothing changed.", ...body];
      return [
        `Rewound the ledger${workspace ? " and the files" : ", and no file,"} to ${isSeq ? `seq ${point}` : showId(point)}. ${paint("dim", `(seq ${result.seq})`)}`,
        `To undo this: reliance rewind ${argument(undo)}${workspace ? " --workspace" : ""}`,
        ...("between" in result && result.between
          ? [`What you changed since the first try is in ${showId(result.between)}.`]
          : []),
        ...body,
      ];
    });
  });
}

export function addRewind(program: Command): void {
  verb(program, "checkpoint [name]", "name this position, and keep the project's files as they are", [
    "reliance checkpoint before-refactor",
    "reliance checkpoint --list",
    "reliance checkpoint --drop before-refactor",
  ])
    .option("--list", "list the checkpoints, as giving no name does")
    .option("--drop <names...>", "forget these checkpoints, and remove the files that only they kept")
    .addOption(new Option("--each-prompt <switch>", "have the hooks take one at each prompt").choices(["on", "off"]))
    .action(checkpoint);

  const back = verb(program, "rewind <name-or-seq>", "go back to a checkpoint or a position, and forget no effect", [
    "reliance rewind before-refactor --workspace --dry-run",
    'reliance rewind 42 --reason "The cache made it slower."',
  ])
    .option("--workspace", "restore the files too, after taking a checkpoint of the present")
    .option("--dry-run", "show the items, files and effects, and change nothing");
  withFlags(back, ["reason", "ifSeq"]).action(rewind);
}
