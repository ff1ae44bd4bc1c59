import { execFile } from "node:child_process";
import { cpSync, mkdirSync, readFileSync, symlinkSync, writeFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { promisify } from "node:util";
import { describe, expect, test } from "vitest";
import { sql } from "../support/cluster.mjs";
import { scratch } from "../support/given.js";
import { HAS_POSTGRES, postgres } from "../support/postgres.js";

describe.skipIf(!HAS_POSTGRES)("the DBOS example", () => {
  const cluster = postgres();

  /** The lines that the story prints, from a copy of it with this worker. */
  async function story(database: string, edit = (source: string) => source) {
    const url = new URL(await cluster.database());
    await sql(url.href, `CREATE DATABASE ${database}`);
    Object.assign(url, { pathname: database, search: "" });
    const folder = scratch();
    cpSync("docs/examples/durable", folder, { recursive: true });
    writeFileSync(join(folder, "dbos.mjs"), edit(readFileSync(join(folder, "dbos.mjs"), "utf8")));
    mkdirSync(join(folder, "node_modules"));
    symlinkSync(resolve("."), join(folder, "node_modules/reliance-graph"));
    symlinkSync(resolve("node_modules/@dbos-inc"), join(folder, "node_modules/@dbos-inc"));
    const options = { cwd: folder, env: { RELIANCE_DB: url.href } };
    const { stdout } = await promisify(execFile)(process.execPath, ["story.mjs", "dbos"], options);
    return stdout.match(/(?<=^ {2}).*/gm);
  }

  test("pays once and heeds the correction, where the bare step pays twice and does not", async () => {
    const bare = (source) => source.replace("() => pay(invoice)", "() => bank.pay(DBOS.workflowID, invoice)");
    const [guarded, unguarded] = await Promise.all([story("guarded"), story("unguarded", bare)]);
    const killed = "The worker was killed.";
    const refusal = expect.stringContaining('"approval:2"');
    expect(guarded).toEqual([killed, "receipt-1", "Payments: 1", killed, refusal, "Payments: 0"]);
    expect(unguarded).toEqual([killed, "receipt-2", "Payments: 2", killed, "receipt-3", "Payments: 1"]);
  });
});
