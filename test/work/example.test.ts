import { spawn } from "node:child_process";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { expect, test } from "vitest";
import { open } from "../../src/index.js";
import { scratch } from "../support/given.js";

const EXAMPLE = join(import.meta.dirname, "../../docs/examples/enrich.mjs");

test("enriching 4,000 rows outlasts a kill, follows a new prompt, and stops at its cap", {
  timeout: 600_000,
}, async () => {
  const cwd = scratch();
  async function run(args = [], env = {}) {
    const child = spawn(process.execPath, [EXAMPLE, ...args], { cwd, env, stdio: ["ignore", "pipe", "inherit"] });
    const [output, [code, signal]] = await Promise.all([text(child.stdout), once(child, "close")]);
    const ledger = await open(join(cwd, "enrich.db"));
    await ledger.close();
    const lines = readFileSync(join(cwd, "enriched.jsonl"), "utf8").trim().split("\n");
    const answers = ledger.items({ kind: "artifact", status: "valid" });
    return { output, ended: signal ?? code, answers, lines: lines.map((line) => JSON.parse(line)), ...ledger.status() };
  }
  const rowsOf = (lines) => lines.map(({ row }) => row).sort((a, b) => a - b);
  const good = Array.from({ length: 4000 }, (_, at) => at + 1).filter((row) => row % 500 !== 0);

  const killed = await run([], { KILL_AT: "1842" });
  expect(killed.ended).toBe("SIGKILL");
  // All up to the kill, but for three that failed and at most eight under way.
  expect(killed.answers.length).toBeGreaterThanOrEqual(1842 - 3 - 8);
  expect(killed.answers.length).toBeLessThan(1842);

  const resumed = await run();
  expect(resumed.output).toMatch(/^Before: .* failed: answer:1000 answer:1500 answer:500\n/);
  expect(resumed.output).toContain(`Asked ${4000 - killed.answers.length}, wrote ${3992 - killed.lines.length}.\n`);
  expect(resumed.answers.slice(0, killed.answers.length)).toEqual(killed.answers);
  expect(rowsOf(resumed.lines)).toEqual(good);
  expect(resumed).toMatchObject({ ended: 0, inDoubt: [], stale: [], failed: { length: 8 } });

  const redone = await run(["Name the main product."]);
  expect(redone.output).toContain("Asked 4000, wrote 3992.\n");
  expect(rowsOf(redone.lines.slice(3992))).toEqual(good);
  expect(redone.lines.slice(3992).filter(({ answer }) => !answer.includes("main product"))).toEqual([]);
  expect(redone).toMatchObject({ ended: 0, agenda: [], inDoubt: [], stale: [] });

  const capped = await run(["Name the founder."]);
  expect(capped.output).toContain(`Asked ${Math.round(redone.budgets[0].left / 0.002)}, `);
  expect(capped.output).toContain("Stopped at the cap.");
  expect(capped.budgets).toEqual([{ name: "usd", limit: 20, spent: 20, left: 0 }]);
});
