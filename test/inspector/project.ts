import { once } from "node:events";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { pathToFileURL } from "node:url";
import { onTestFinished } from "vitest";
import { serveInspector } from "../../src/inspector/live/server.js";
import { reportOf } from "../../src/inspector/report/pack.js";
import { cli } from "../support/cli.js";
import { opened } from "../support/given.js";

export const DEMO = readFileSync(new URL("../../fixtures/demo.jsonl", import.meta.url), "utf8")
  .trim()
  .split("\n")
  .map((line) => JSON.parse(line));

export const item = (id, kind, more = {}) => ({ op: "record", id, kind, text: `About ${id}.`, ...more });

async function filled(location, commands) {
  const ledger = await opened(location);
  await ledger.apply(commands);
  return {
    ledger,
    agent: ledger.as({ name: "planner", authority: "agent" }),
    /** An item as it stands, whoever wrote last. */
    async now(id) {
      await ledger.sync();
      return ledger.get(id);
    },
  };
}

/** A ledger in memory, whose page this process serves. That is far cheaper than starting the command. */
export async function project(commands = DEMO) {
  const parts = await filled(":memory:", commands);
  return {
    ...parts,
    async ui() {
      const { url, close } = await serveInspector(parts.ledger, { port: 0, title: "launch" });
      onTestFinished(close);
      return { url };
    },
    report: async () => pathToFileURL(cli().file("report.html", await reportOf(parts.ledger, "launch"))).href,
  };
}

/** A ledger that this process writes to while the built command reads it: a file, unless `location` names a server. */
export async function projectOfCommand(commands = DEMO, location = undefined) {
  const reliance = cli();
  const db = location ?? join(reliance.folder, "launch.db");
  return {
    ...{ reliance, db, ...(await filled(db, commands)) },
    async ui(...flags) {
      const child = reliance.start(["ui", "--port", "0", "--db", db, ...flags]);
      const [url] = await once(createInterface(child.stdout), "line");
      return { url, child };
    },
    report() {
      const out = join(reliance.folder, "report.html");
      reliance.ok(["report", "--db", db, "--out", out]);
      return pathToFileURL(out).href;
    },
  };
}
