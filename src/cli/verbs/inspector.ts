import { once } from "node:events";
import {
  closeSync,
  existsSync,
  fchmodSync,
  fstatSync,
  mkdirSync,
  openSync,
  realpathSync,
  writeFileSync,
} from "node:fs";
import { basename, dirname, resolve } from "node:path";
import type { Command } from "commander";
import { type Folder, folderAt } from "../../coding/folder.js";
import { messageOf, RelianceError, refuse } from "../../core/model/errors.js";
import { literal } from "../../core/model/wording.js";
import { keepOutOfGit } from "../../core/platform/ignore-file.js";
import { isFile, LEDGER_FILE, locate } from "../../core/platform/place.js";
import { warn } from "../../core/platform/terminal.js";
import { portNumber } from "../values.js";
import { globalsOf, print, verb, withLedger } from "../verb.js";

/** Never the whole location: a URL can hold a password, and a report is passed around. */
function titleOf(command: Command): string {
  const { db, name } = globalsOf(command);
  const location = locate(db);
  if (name || !isFile(location)) return name ?? "default";
  const file = resolve(location);
  return basename(file.endsWith(LEDGER_FILE) ? dirname(dirname(file)) : file);
}

const folderOf = (command: Command): Folder => folderAt(locate(globalsOf(command).db));

/** A report is as private as its ledger, also where it replaces a file that was not. */
function writePrivately(file: string, text: string): void {
  const fd = openSync(file, "w", 0o600);
  try {
    if (fstatSync(fd).isFile()) fchmodSync(fd, 0o600);
    writeFileSync(fd, text);
  } finally {
    closeSync(fd);
  }
}

function save(command: Command, out: string, html: string): void {
  const location = locate(globalsOf(command).db);
  if (existsSync(out) && isFile(location) && realpathSync(out) === realpathSync(location)) {
    refuse("invalid", `${literal(out)} is the ledger itself. Name another file with --out.`);
  }
  try {
    mkdirSync(dirname(out), { recursive: true });
    keepOutOfGit(out);
    writePrivately(out, html);
  } catch (error) {
    throw new RelianceError("storage", `The report cannot be written to ${literal(out)}: ${messageOf(error)}`);
  }
}

export function addInspector(program: Command): void {
  verb(program, "ui", "serve the inspector on this machine, and print its address", [
    "reliance ui",
    "reliance ui --db launch.db --port 4600",
  ])
    .option("--port <port>", "the port to listen on; 0 picks a free one", portNumber, 0)
    .action(({ port }: { port: number }, command: Command) =>
      withLedger(command, async (ledger) => {
        const { serve } = await import("../../inspector/live/server.js");
        const { url, close } = await serve(ledger, { port, title: titleOf(command), folder: folderOf(command) });
        const stopped = Promise.race([once(process, "SIGINT"), once(process, "SIGTERM")]);
        print(command, { url }, () => [url]);
        warn("Open this address in a browser. Ctrl-C stops the inspector.");
        await stopped;
        await close();
      }),
    );

  verb(program, "report", "write the inspector's view as one read-only HTML file that works offline", [
    "reliance report --out launch.html",
  ])
    .requiredOption("--out <file>", "the file to write")
    .action(({ out }: { out: string }, command: Command) =>
      withLedger(command, async (ledger) => {
        const { reportOf } = await import("../../inspector/report/pack.js");
        save(command, out, await reportOf(ledger, titleOf(command), folderOf(command)));
        print(command, { out, seq: ledger.seq }, () => [`Wrote ${literal(out)}, as of seq ${ledger.seq}.`]);
      }),
    );
}
