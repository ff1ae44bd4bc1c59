import { existsSync, mkdirSync, readdirSync, readFileSync, rmdirSync, rmSync, writeFileSync } from "node:fs";
import { homedir } from "node:os";
import { dirname, join, relative, resolve } from "node:path";
import { messageOf, refuse } from "../../../core/model/errors.js";
import { readGit } from "../../../core/platform/git.js";
import { shareIgnoreFile } from "../../../core/platform/ignore-file.js";
import { isWithin } from "../../../core/platform/location.js";
import { isFile, LEDGER_FILE } from "../../../core/platform/place.js";
import { inMainCheckout } from "../../../core/platform/worktree.js";
import { open, RelianceError } from "../../../index.js";
import { HOSTS } from "../hosts/all.js";
import type { Host } from "../hosts/host.js";
import { editHooks, editServers } from "./json-settings.js";
import type { TextEdit } from "./jsonc.js";
import { globalLauncher, launcherFor, noteThisCopy, OWN_BIN } from "./launcher.js";
import { editToml } from "./toml-settings.js";

interface InitOptions {
  readonly undo?: boolean;
  /** By default the settings are the project's, to be committed. */
  readonly install?: "local" | "global";
  readonly db?: string;
  readonly name?: string;
  readonly judge?: string;
}

const EXCLUDED = "# reliance init --local";

const flag = (name: string, value?: string | false): string[] => (value ? [`--${name}`, value] : []);

/**
 * Sets a host up for the project in `root`, or for all, or undoes that. Every file is read and checked before any is
 * written. It gives the files that it `changed`, and whether they name a path on this machine.
 */
export async function init(host: Host, root: string, { undo, install, db, name, judge }: InitOptions) {
  if (db && !isFile(db))
    refuse(
      "invalid",
      "Settings are shared, so only a file can be named in them.",
      "Set RELIANCE_DB for the host instead.",
    );
  const { setup } = host;
  const files = install === "global" ? setup.global() : ((install && setup.local?.(root)) ?? setup);
  const bin = install === "global" ? join(dirname(files.hooks), "reliance", "bin") : join(root, OWN_BIN);
  const launcher = install === "global" ? globalLauncher(bin) : launcherFor(host, root, files.hooks);
  const flags = [
    ...flag("install", files !== setup && install),
    ...flag("db", db && resolve(db)),
    ...flag("name", name),
  ];
  const hookWords = ["hook", ...flag("host", host !== HOSTS[0] && host.name), ...flags, ...flag("judge", judge)];
  const server = undo ? undefined : launcher.server(["mcp", "--beside-hooks", ...flags]);
  const edits: Record<string, TextEdit> = {
    [files.hooks]: editHooks(host, undo ? undefined : (event) => launcher.hook(event, hookWords)),
    [files.servers]: files.servers.endsWith(".toml") ? editToml(server) : editServers(server, files.serversAt),
  };
  const inProject = Object.keys(edits).filter((file) => resolve(root, file) !== file);
  if (install === "local") Object.assign(edits, await excluding(root, inProject, undo));

  const changes = Object.entries(edits).flatMap(([file, edit]) => {
    const path = resolve(root, file);
    const before = existsSync(path) ? usingFile(file, () => readFileSync(path, "utf8")) : "";
    const after = edit(before, file);
    return after === before ? [] : [{ file, path, after }];
  });
  if (!undo && !db && !process.env.RELIANCE_DB && install !== "global") await makeLedger(root, !install, name);
  if (!undo) usingFile(bin, () => noteThisCopy(bin));
  else if (install === "global") rmSync(dirname(bin), { recursive: true, force: true });
  for (const { file, path, after } of changes) usingFile(file, () => save(root, path, after));
  const shown = (path: string): string =>
    isWithin(root, path) && install !== "global" ? relative(root, path) : path.replace(homedir(), "~");
  return { changed: changes.map(({ path }) => shown(path)), isLocal: db !== undefined };
}

/** The edit by which git overlooks one person's settings, in this clone alone. */
async function excluding(root: string, files: readonly string[], undo = false): Promise<Record<string, TextEdit>> {
  const [exclude, prefix] =
    (await readGit(root, ["rev-parse", "--git-path", "info/exclude", "--show-prefix"]))?.split("\n") ?? [];
  const [tracked] = (await readGit(root, ["ls-files", "--", ...files]))?.split("\n") ?? [];
  if (tracked && !undo)
    refuse("invalid", `Git tracks ${tracked}, so a change to it would not be yours alone. Use --global instead.`);
  const lines = files.map((file) => `${EXCLUDED}\n/${`${prefix}${file}`.replace(/[\\*?[]/g, "\\$&")}\n`);
  const edit: TextEdit = (text) => {
    const others = lines.reduce((rest, line) => rest.replace(line, ""), text);
    return undo ? others : `${others.replace(/(?<=[^\n])$/, "\n")}${lines.join("")}`;
  };
  return exclude ? { [resolve(root, exclude)]: edit } : {};
}

function usingFile<T>(file: string, work: () => T): T {
  try {
    return work();
  } catch (cause) {
    throw new RelianceError("storage", `${file} cannot be used: ${messageOf(cause)}.`, { cause });
  }
}

function save(root: string, path: string, text: string): void {
  mkdirSync(dirname(path), { recursive: true });
  if (text) writeFileSync(path, text);
  else rmSync(path);
  if (![root, homedir()].includes(dirname(path)) && readdirSync(dirname(path)).length === 0) rmdirSync(dirname(path));
}

/** With a ledger here, hooks and the server find it from any folder below, and from any worktree. */
async function makeLedger(root: string, isShared: boolean, name = "default"): Promise<void> {
  const own = join(root, LEDGER_FILE);
  const location = existsSync(own) ? own : inMainCheckout(own);
  await (await open(location, { name, create: true })).close();
  if (isShared) usingFile(".reliance/.gitignore", () => shareIgnoreFile(dirname(location)));
}
