import { mkdirSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { jsonLines } from "../support/cli.js";
import { asJson, LAUNCH, shellWith, timeless, words } from "./shell.js";

test("a correction prints the library's Repair, and what-if prints it first without writing", async () => {
  const shell = await shellWith(LAUNCH);
  const expected = asJson(shell.ledger.whatIf([{ op: "revise", id: "region", text: "US too." }]));
  const revise = words("revise region --text", "US too.");
  expect(shell.json(["what-if", ...revise])).toEqual(expected);
  expect(shell.json(["what-if", "-"], { input: '{"op":"revise","id":"region","text":"US too."}' })).toEqual(expected);
  expect((await shell.now()).seq).toBe(1);
  expect(shell.json(revise)).toEqual(expected);
  expect(expected.reopened).toEqual(["rollout", "announcement"]);
  expect(shell.ok(revise)).toBe("Nothing changed. (seq 2)\n");
});

test("each flag of record is the field of its name, and ids may hold commas and spaces", async () => {
  const shell = await shellWith({ "a, b": [], "c d": [], old: [] });
  shell.ok([
    ...["record", "the rule, v2", "--kind", "instruction", "--text", "-5 degrees at most", "--force", "should"],
    ...["--relies-on", "a, b", "--relies-on", "c d", "--supersedes", "old", "--data", '{"max":-5}', "--pinned"],
    ...words("--scope region=EU,US --scope region=UK --scope env=prod --expires-at 2999-01-01 --source chat#3"),
  ]);
  const ledger = await shell.now();
  expect(ledger.get("the rule, v2")).toMatchObject({
    text: "-5 degrees at most",
    force: "should",
    data: { max: -5 },
    pinned: true,
    scope: { env: ["prod"], region: ["EU", "UK", "US"] },
    supports: [[{ id: "a, b" }, { id: "c d" }]],
    expiresAt: "2999-01-01T00:00:00.000Z",
    provenance: { source: "chat#3" },
  });
  expect(ledger.get("old").status).toBe("superseded");

  shell.ok(["revise", "the rule, v2", ...words("--scope {} --no-pinned --expires-at never")]);
  const { scope, pinned, expiresAt } = (await shell.now()).get("the rule, v2");
  expect([scope, pinned, expiresAt]).toEqual([{}, undefined, undefined]);
});

test("record says which id it made up", async () => {
  const shell = await shellWith({ old: [] });
  const [, id] = /^Recorded (\S+): version 1, valid/.exec(
    shell.ok(words("record --kind decision --text x --supersedes old")),
  );
  expect((await shell.now()).get("old").supersededBy).toBe(id);
});

test("put, justify, dispute, confirm, retract, reaffirm and redact each do their part", async () => {
  const shell = await shellWith({ a: [], b: [], c: [["a"]] });
  const step = (line) => shell.json(words(line));
  expect(step("dispute a --reason odd").uncertain).toEqual(["c"]);
  expect(step("confirm a").restored).toEqual(["a", "c"]);
  expect(step("revise a --text typo --no-material").reopened).toEqual([]);
  expect(shell.ok(words("put --id a --kind decision --text new"))).toMatch(/undo a correction .*reliance approve/);
  expect(step("put --id a --kind decision --text new --if-seq 5").reopened).toEqual(["c"]);
  expect(step("reaffirm c").restored).toEqual(["c"]);
  step('justify c --supports [["b"]]');
  expect(step("retract a").preserved).toEqual(["c"]);
  step("redact b");
  expect((await shell.now()).get("b")).toMatchObject({ redacted: true, text: "" });
});

test("--seen pins to what the writer had read, and --if-seq refuses a lost update", async () => {
  const shell = await shellWith(LAUNCH);
  await shell.ledger.revise("region", { text: "US too." });
  expect(shell.json(words("record late --kind decision --text x --relies-on region --seen 1")).reopened).toEqual([
    "late",
  ]);
  expect(shell.run(words("revise region --text x --if-seq 1"))).toMatchObject({
    status: 1,
    stderr: expect.stringMatching(/^conflict: /),
  });
});

test("an agent cannot change a user's rule, and proposes instead, with every field shown", async () => {
  const shell = await shellWith(LAUNCH);
  const change = words("revise region --text Anywhere. --force may --reason sales");
  expect(shell.run(change, { env: { RELIANCE_AS: "agent" } })).toMatchObject({
    status: 1,
    stderr: expect.stringMatching(/^authority: /),
  });
  const { id } = shell.json(["--as", "agent", "propose", ...change]);
  expect(shell.ok(["status"])).toContain(
    ': sales\n    revise region: text "Anywhere.", force "may"\n    It would reopen "rollout", "announcement".',
  );
  expect(shell.run(["approve", id, "--as", "agent"]).status).toBe(1);
  expect(shell.json(["approve", id]).reopened).toEqual(["rollout", "announcement"]);

  shell.ok(words("propose - --id drop --as agent"), { input: jsonLines([{ op: "retract", id: "region" }]) });
  shell.ok(words("decline drop"));
  expect((await shell.now()).status()).toMatchObject({ proposals: [], counts: { retracted: 0 } });
});

test("a probe's path is typed from where you stand, and kept from the project's root", async () => {
  const shell = await shellWith();
  mkdirSync(join(shell.folder, "docs"));
  shell.file("docs/spec.md", "one");
  shell.ok(words("record spec --kind observation --probe file:spec.md"), { cwd: join(shell.folder, "docs") });
  expect((await shell.now()).get("spec")).toMatchObject({ status: "valid", probe: { path: join("docs", "spec.md") } });
});

test("several ids are one transaction", async () => {
  const shell = await shellWith({ a: [], b: [], c: [["a"], ["b"]] });
  expect(shell.json(words("what-if retract a b")).reopened).toEqual(["c"]);
  expect(shell.run(words("retract a nothing")).status).toBe(1);
  expect(shell.json(words("dispute a b --reason contradictory"))).toMatchObject({ seq: 2, uncertain: ["c"] });
  expect(shell.ok(words("confirm a b"))).toMatch(/^Confirmed 2 items\. \(seq 3\)/);
});

test("confirm and reaffirm each point to the other when it is the one that would help", async () => {
  const shell = await shellWith({ ...LAUNCH, rumour: { unverified: true } });
  await shell.ledger.revise("region", { text: "US too." });
  expect(shell.ok(words("confirm rollout"))).toMatch(
    /^Nothing changed.*\nrollout is still reopened.*reaffirm rollout\n$/,
  );
  expect(shell.ok(words("reaffirm rumour"))).toContain("reliance confirm rumour");
});

test("a proposal shows all that approving would do, such as bringing back a rule that was replaced", async () => {
  const shell = await shellWith({ ...LAUNCH, sent: { kind: "effect", reliesOn: ["region"] } });
  await shell.ledger.as("agent").propose([{ op: "revise", id: "region", text: "US too." }]);
  expect(shell.ok(["status"])).toContain('It would leave "sent" stale.');
  await shell.ledger.record({ id: "uk", kind: "instruction", text: "UK only.", supersedes: ["region"] });
  expect(shell.ok(["status"])).toContain('It would restore "region".');
});

test("status marks a proposal that a correction has overtaken, and approve shows what it replaced", async () => {
  const shell = await shellWith(LAUNCH);
  await shell.ledger.as("agent").propose([{ op: "revise", id: "region", text: "EU and UK." }], { id: "wider" });
  expect(shell.ok(["status"])).not.toContain("since this was proposed");

  await shell.ledger.revise("region", { text: "Germany only." });
  expect(timeless(shell.ok(["status"]))).toContain(
    "region has changed since this was proposed, by user at seq 3, TIME\n    It now says: Germany only.",
  );
  expect(shell.ok(["status"])).toContain("reliance approve wider --seen 3");
  expect(shell.run(words("approve wider")).stderr).toMatch(/^conflict: "region" changed after/);
  expect(timeless(shell.ok(words("approve wider --seen 3")))).toContain(
    "Replaced (1)\n  region  v2, written by user at seq 3, TIME\n    was: Germany only.\n    now: EU and UK.\n",
  );
});

test("status marks a proposal whose item was retracted since, and declining it replaces nothing", async () => {
  const shell = await shellWith(LAUNCH);
  await shell.ledger.as("agent").propose([{ op: "revise", id: "region", text: "EU and UK." }], { id: "wider" });
  await shell.ledger.retract("region");
  expect(shell.ok(["status"])).toContain("region was retracted since this was proposed, by user at seq 3");
  expect(shell.ok(words("decline wider"))).not.toContain("Replaced");
});

test("log and versions say what was redacted, and show what was written afterwards", async () => {
  const shell = await shellWith({ key: { text: "First secret." } });
  await shell.ledger.revise("key", { text: "Second secret." });
  await shell.ledger.redact("key");
  await shell.ledger.revise("key", { text: "It is in the vault." });
  expect(shell.ok(["log"])).toMatch(
    /key +decision: \(redacted\)\n.*key +v2 \(redacted\)\n.*key +v3 It is in the vault/s,
  );
  expect(shell.ok(words("versions key"))).toMatch(
    /v1 .*\n +\(redacted\)\n\nv2 .*\n +\(redacted\)\n\nv3 .*\n +│ It is in/,
  );
});
