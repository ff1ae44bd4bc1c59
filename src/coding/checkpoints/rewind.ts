import { basename, relative, resolve, sep } from "node:path";
import { combined } from "../../agent/repairs.js";
import { refuse } from "../../core/model/errors.js";
import { adviceOnUnfinished, UNFINISHED_REWIND, type UnfinishedRewind } from "../../core/model/unfinished.js";
import { quote } from "../../core/model/wording.js";
import { type Ledger, RelianceError, type Repair } from "../../index.js";
import { LAST_LOOKS } from "../project/rule-files.js";
import { RULE_FILES } from "../project/rule-sources.js";
import { changesOn, type FileChange } from "./changes.js";
import { checkpointIn, freeName, repositoryOf, type Workspace } from "./checkpoints.js";
import { decodePath } from "./disk.js";
import { ledgersIn } from "./ledgers.js";
import { restore } from "./restore.js";
import { readSnapshot, snapshot } from "./snapshot.js";
import { CHECKPOINTS, type Checkpoint, checkpointsOf } from "./stored.js";
import { type Vault, withVault } from "./vault.js";

/** What came of taking the ledger and the files back together. */
export interface WorkspaceRewind extends Repair {
  readonly files: readonly FileChange[];
  /** The checkpoint of how things were before. A dry run makes none. */
  readonly undo?: string;
  /** Of a rewind that took two goes: the checkpoint of how things were before the second. */
  readonly between?: string;
}

/** Taking a checkpoint is itself a write, so a checkpoint of seq 7 also has the files of seq 8. */
export function checkpointAt(ledger: Ledger, seq: number): Checkpoint {
  const latest = checkpointsOf(ledger).findLast((each) => each.seq <= seq);
  if (latest && latest.seq >= seq - 1) return latest;
  const hint = latest ? ` The last one before it is ${quote(latest.name)}, at seq ${latest.seq}.` : "";
  return refuse("invalid", `No checkpoint has the files as they were at seq ${seq}.${hint}`);
}

/** The user's rules stay, and so do the files that state them. */
function ruleFilesOf(ledger: Ledger, folder: string, root: string): (path: string) => boolean {
  const rules = ledger.items({ kind: "instruction" });
  const probed = rules.flatMap(({ probe }) =>
    probe?.type === "file" ? relative(folder, resolve(root, probe.path)).replaceAll(sep, "/") : [],
  );
  // A file that `CLAUDE.md` imports may have any name.
  const tracked = [...LAST_LOOKS.all(ledger).values()].flatMap(({ lines }) => lines.flatMap(({ files }) => files));
  const paths = new Set([...probed, ...tracked]);
  return (path) => paths.has(path) || RULE_FILES.includes(basename(path)) || /(^|\/)\.claude\/rules\//.test(path);
}

interface WorkspaceRewindOptions {
  readonly dryRun?: boolean;
  readonly reason?: string;
  readonly ifSeq?: number;
}

const WITHOUT_FILES = "Leave out --workspace to rewind the ledger alone.";

const decodedPaths = (changes: readonly FileChange[]): FileChange[] =>
  changes.map((each) => ({ ...each, path: decodePath(each.path) }));

/** Saves the present, takes the ledger and the files back, and looks at the files again. */
export async function rewindWorkspace(
  workspace: Workspace,
  to: Checkpoint,
  options: WorkspaceRewindOptions,
): Promise<WorkspaceRewind> {
  const { name, files } = to;
  const repository =
    (await repositoryOf(workspace)) ??
    refuse("invalid", `${quote(workspace.folder)} is not in a git repository, so no files were kept. ${WITHOUT_FILES}`);
  if (!files)
    refuse(
      "invalid",
      `The checkpoint ${quote(name)} was taken outside a git repository, so it has no files. ${WITHOUT_FILES}`,
    );
  if (files.place !== repository.place)
    refuse("invalid", `The checkpoint ${quote(name)} has the files of another folder or worktree. ${WITHOUT_FILES}`);
  return withVault(repository, (vault) => rewindIn(vault, workspace, { ...to, tree: files.tree }, options));
}

async function rewindIn(
  vault: Vault,
  workspace: Workspace,
  { name, seq, tree }: Checkpoint & { tree: string },
  { dryRun, reason, ifSeq }: WorkspaceRewindOptions,
): Promise<WorkspaceRewind> {
  const { ledger, folder, root, ledgerFile } = workspace;
  // Only git's answer of "missing" shows that the files are gone. If git fails, its error names the cause.
  if ((await vault.git(["cat-file", "--batch-check"], `${tree}\n`)).endsWith(" missing\n"))
    refuse("invalid", `This repository lacks the files of the checkpoint ${quote(name)}. ${WITHOUT_FILES}`);
  const wanted = await readSnapshot(vault, tree);
  await ledger.sync();
  // Whatever the ledger would refuse, it refuses before a file is touched.
  const previewed = await ledger.rewind(seq, { reason, ifSeq, dryRun: true });

  // What was ignored then stays as it is, so there is no reason to copy it.
  const spared = wanted.ignored;
  const saved = dryRun
    ? undefined
    : await checkpointIn(vault, workspace, freeName(ledger, "before-rewind"), { spared });
  const present = await readSnapshot(vault, (saved?.files ?? (await snapshot(vault, ledgerFile, spared))).tree);
  // After a killed try, this rewind finishes that one, and its `undo` is the checkpoint from before the killed try.
  const unfinished = UNFINISHED_REWIND.get(ledger);
  const first = unfinished?.to === name ? CHECKPOINTS.get(ledger, unfinished.undo) : undefined;
  const snapshots = { present, wanted, begun: first?.files && (await readSnapshot(vault, first.files.tree)) };
  const exceptions = { isRuleFile: ruleFilesOf(ledger, folder, root), isLedger: ledgersIn(folder, ledgerFile) };
  const changes = await changesOn(vault, snapshots, exceptions);
  if (!saved) return { ...previewed, files: decodedPaths(changes) };

  const undo = (first ?? saved).name;
  const mark = (value: UnfinishedRewind | null) => ledger.apply([UNFINISHED_REWIND.set(value)]);
  await mark({ to: name, undo });
  const rewound = await ledger.rewind(seq, { reason, ifSeq }).catch(async (error) => {
    // A refusal leaves nothing half done. A store that failed may have taken the write.
    if (error instanceof RelianceError && error.code !== "storage") await mark(unfinished ?? null);
    throw error;
  });
  try {
    const watchers = ledger
      .items()
      .flatMap(({ id, probe }) => (probe?.type === "file" || probe?.type === "tree" ? id : []));
    let rechecked = rewound;
    const done = await restore(vault, tree, snapshots, changes).finally(async () => {
      if (watchers.length > 0) rechecked = await ledger.recheck(watchers);
    });
    await mark(null);
    return {
      ...combined(ledger, [rewound, rechecked]),
      files: decodedPaths(done),
      undo,
      ...(first && { between: saved.name }),
    };
  } catch (error) {
    if (!(error instanceof RelianceError)) throw error;
    throw new RelianceError(error.code, error.problem, {
      advice: adviceOnUnfinished({ to: name, undo }),
      cause: error,
    });
  }
}
