import { expect, test } from "vitest";
import { renderSlice } from "../../src/index.js";
import { asJson, LAUNCH, shellWith, words } from "./shell.js";

test("work goes down a pipe and back, and a correction made meanwhile reopens it on arrival", async () => {
  const shell = await shellWith(LAUNCH);
  await shell.ledger.budget("usd", 10);
  const child = (line, input?) => shell.ok(words(`--db child.db ${line}`), { input });
  const slice = shell.ok(words("handoff sizing --task Size --for rollout --budget usd=4 --to worker"));
  expect(shell.ok(words("render-slice -"), { input: slice })).toBe(renderSlice(JSON.parse(slice)));
  expect(child("accept -", slice)).toMatch(/^Accepted a slice of 2 items/);
  child("record servers --kind decision --text 3 --relies-on rollout --as agent");

  expect((await shell.ledger.revise("region", { text: "US too." })).reopened).toContain("sizing");
  expect(shell.json(words("merge - --prefix sizing/"), { input: child("result") }).reopened).toEqual([
    "sizing/servers",
  ]);
  expect((await shell.now()).status().budgets).toMatchObject([{ left: 6 }]);
});

test("a slice that is cut short or altered is refused, and one saved with a BOM is not", async () => {
  const shell = await shellWith(LAUNCH);
  const slice = shell.ok(words("slice --task Size --for rollout --scope region=EU"));
  expect(JSON.parse(slice)).toEqual(
    asJson(shell.ledger.slice({ task: "Size", for: ["rollout"], scope: { region: "EU" } })),
  );
  const accept = (input) => shell.run(words("--db child.db accept - --json"), { input });
  for (const input of [slice.slice(0, 200), slice.replace("EU only", "US only"), "null"]) {
    expect(accept(input)).toEqual({ status: 1, stdout: "", stderr: expect.stringMatching(/^invalid: [^\n]*\n$/) });
  }
  expect(JSON.parse(accept(`\uFEFF${slice.trim()}\r\n`).stdout).seq).toBe(1);
});

test("brief gives the library's bytes, as of any position, or exits 1 if the rules do not fit", async () => {
  const shell = await shellWith(LAUNCH);
  const then = shell.ledger.brief();
  await shell.ledger.revise("region", { text: "US too." });
  expect(shell.ok(words("brief --at 1"))).toBe(then.text);
  expect(shell.json(words("brief --max-tokens 200"))).toEqual(shell.ledger.brief({ maxTokens: 200 }));
  expect(shell.run(words("brief --max-tokens 3"))).toMatchObject({
    status: 1,
    stderr: expect.stringMatching(/^overflow/),
  });
});

test("check-boundary exits 1 on a loss, and passes what patch-summary makes of it", async () => {
  const shell = await shellWith(LAUNCH);
  await shell.ledger.revise("region", { text: "Ship to the US too." });
  const summary = shell.file("summary.md", "\uFEFFThe user said: Ship to the\r\nEU only.\r\n");
  const { status, stdout } = shell.run(["check-boundary", summary, "--json"]);
  expect([status, JSON.parse(stdout)]).toEqual([1, { ok: false, missing: ["region"], stale: ["region"] }]);
  expect(shell.run(["check-boundary", summary]).stdout).toContain("region  Ship to the US too.");
  expect(shell.ok(words("check-boundary -"), { input: shell.ok(["patch-summary", summary]) })).toMatch(
    /^Nothing is lost/,
  );
});
