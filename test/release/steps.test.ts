import { chmodSync, readFileSync } from "node:fs";
import { createRequire } from "node:module";
import { join } from "node:path";
import { describe, expect, onTestFinished, test } from "vitest";
import { importLedger } from "../../src/index.js";
import { scratch } from "../support/given.js";

// Not through the test runner, which would rewrite the source text that format 2 took a digest of.
const { job, makeFiles } = createRequire(import.meta.url)("../../fixtures/steps-0.1/job.mjs");

async function stored(name) {
  const root = scratch();
  makeFiles(root);
  const ledger = await importLedger(":memory:", readFileSync(`fixtures/steps-0.1/${name}.jsonl`, "utf8"), { root });
  onTestFinished(() => ledger.close());
  return { ledger, root };
}

describe.each(["untracked", "tracked"])("steps that format 2 stored, with their code %s", (name) => {
  test("run nothing, reopen nothing and are complete, and then follow all that counts now", async () => {
    const { ledger, root } = await stored(name);
    expect([(await ledger.complete()).repair.reopened, await job(ledger)]).toEqual([[], []]);
    const { seq } = ledger;
    expect([await job(ledger), ledger.seq]).toEqual([[], seq]);

    expect((await ledger.revise("region", { text: "US" })).reopened).toEqual(["city", "letter"]);
    expect(await job(ledger)).toEqual(["city", "letter", "mail"]);
    chmodSync(join(root, "bin", "start"), 0o644);
    expect(await job(ledger, { prompt: "Now in", rows: ["a"] })).toEqual(["package", "letter", "mail"]);
    expect(ledger.get("row:b").swept).toBe(true);
    expect(await ledger.verify()).toMatchObject({ ok: true });
  });

  test("do not take a correction that comes with the upgrade for what they ran on", async () => {
    const { ledger } = await stored(name);
    await ledger.revise("region", { text: "US" });
    expect(await job(ledger)).toEqual(["city", "letter", "mail"]);
  });
});

test("an edit to a step whose source text format 2 tracked still runs it", async () => {
  const { ledger } = await stored("tracked");
  expect((await ledger.derive("package", () => "edited")).data).toBe("edited");
});
