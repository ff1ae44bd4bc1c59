import { existsSync, mkdirSync, readdirSync, readFileSync, rmdirSync, rmSync, writeFileSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import { open, RelianceError } from "../../../index.js";
import { messageOf, refuse } from "../../../model/errors.js";
import { isFile, LEDGER_FILE } from "../../../platform/place.js";
import type { Host } from "../hosts.js";
import { type Edit, editHooks, editServers } from "./json-settings.js";
import { launcherFor, shellWord } from "./launcher.js";
import { editToml } from "./toml-settings.js";

export interface InitOptions {
  readonly undo?: boolean;
  readonly db?: string;
  readonly name?: string;
}

export interface Setup {
  /** The settings files that were written or removed. */
  readonly changed: readonly string[];
  /** The settings name a path on this machine. */
  readonly isLocal: boolean;
}

/** Sets a host up for the project in `root`, or undoes that. Every file is read and checked before any is written. */
export async function init(host: Host, root: string, { undo, db, name }: InitOptions): Promise<Setup> {
  if (db && !isFile(db)) {
    refuse(
      "invalid",
      "Settings are shared, so only a file can be named in them. Set RELIANCE_DB for the host instead.",
    );
  }
  const launcher = launcherFor(host, root);
  const flags = [...(db ? ["--db", resolve(db)] : []), ...(name ? ["--name", name] : [])];
  const hookWords = ["hook", ...(host === "codex" ? ["--host", host] : []), ...flags];
  const hooks = editHooks(host, undo ? undefined : [launcher.line, ...hookWords.map(shellWord)].join(" "));
  const server = undo ? undefined : [...launcher.words, "mcp", ...flags];
  const edits: Record<string, Edit> =
    host === "codex"
      ? { ".codex/hooks.json": hooks, ".codex/config.toml": editToml(server) }
      : { ".claude/settings.json": hooks, ".mcp.json": editServers(server) };

  const changes = Object.entries(edits).flatMap(([file, edit]) => {
    const path = join(root, file);
    const before = existsSync(path) ? onDisk(file, () => readFileSync(path, "utf8")) : "";
    const after = edit(before, file);
    return after === before ? [] : [{ file, path, after }];
  });
  if (!undo && !db && !process.env.RELIANCE_DB) await makeLedger(root, name);
  for (const { file, path, after } of changes) onDisk(file, () => save(path, after));
  return { changed: changes.map(({ file }) => file), isLocal: launcher.isLocal || db !== undefined };
}

function onDisk<T>(file: string, work: () => T): T {
  try {
    return work();
  } catch (cause) {
    throw new RelianceError("storage", `${file} cannot be used: ${messageOf(cause)}.`, { cause });
  }
}

function save(path: string, text: string): void {
  mkdirSync(dirname(path), { recursive: true });
  if (text) writeFileSync(path, text);
  else rmSync(path);
  if (/\.(?:claude|codex)$/.test(dirname(path)) && readdirSync(dirname(path)).length === 0) rmdirSync(dirname(path));
}

/** With a ledger here, hooks and the server find it from any folder below. It holds prompts, so git leaves it out. */
async function makeLedger(root: string, name: string | undefined): Promise<void> {
  const ledger = await open(join(root, LEDGER_FILE), { name });
  await ledger.close();
  const ignore = join(root, ".reliance", ".gitignore");
  if (!existsSync(ignore)) onDisk(".reliance/.gitignore", () => writeFileSync(ignore, "ledger.db*\n"));
}
