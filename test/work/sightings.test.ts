import { execFileSync } from "node:child_process";
import { once } from "node:events";
import * as fs from "node:fs";
import { createServer } from "node:http";
import { dirname, join } from "node:path";
import { beforeEach, describe, expect, onTestFinished, test } from "vitest";
import { importLedger, type Ledger } from "../../src/index.js";
import { cli } from "../support/cli.js";
import { opened, scratch } from "../support/given.js";

let root: string;
beforeEach(() => {
  root = fs.realpathSync(scratch());
});

function write(files) {
  for (const [name, text] of Object.entries<string>(files)) {
    fs.mkdirSync(dirname(join(root, name)), { recursive: true });
    fs.writeFileSync(join(root, name), text);
  }
}
const remove = (name) => fs.rmSync(join(root, name), { recursive: true });
const db = () => join(root, ".reliance", "ledger.db");
const tree = (...globs) => ({ id: "inputs", kind: "observation", text: "Inputs.", probe: { type: "tree", globs } });
const warned = (ledger) => ledger.status().warnings.map(({ id }) => id);

async function built(inputs, options = {}) {
  const ledger = await opened(db(), options);
  await ledger.record(inputs);
  await ledger.record({ id: "build", kind: "artifact", text: "Built.", reliesOn: ["inputs"] });
  return ledger;
}

async function exported(ledger) {
  let text = "";
  for await (const line of ledger.export()) text += line;
  return text;
}

describe("a warning", () => {
  test("is stored, blocks nothing, and goes when the probe sees something", async () => {
    await (await built(tree("app/**"))).close();
    const ledger = await opened(db());
    const { seq } = ledger;
    const { warnings, counts } = await ledger.complete();
    expect(warnings).toEqual([{ id: "inputs", message: expect.stringContaining('"app/**"') }]);
    expect([counts.valid, ledger.seq]).toEqual([2, seq]);

    write({ "app/a": "1" });
    expect(await ledger.resume()).toMatchObject({ warnings: [], repair: { reopened: ["build"] } });
    remove("app");
    expect(await ledger.resume()).toMatchObject({ warnings, repair: { restored: ["build"] } });
    expect(warned(await ledger.at(seq + 1))).toEqual([]);
    expect(await ledger.verify()).toMatchObject({ ok: true });
    const copy = await importLedger(":memory:", await exported(ledger));
    expect(copy.status().warnings).toEqual(warnings);
    await copy.close();
  });

  test("goes with its item, its folder or its probe", async () => {
    write({ "src/a.js": "1" });
    const inputs = { ...tree(), probe: { type: "tree", path: "src", globs: ["*.ts"] } };
    const ledger = await built(inputs);
    await ledger.retract("inputs");
    expect(warned(ledger)).toEqual([]);
    await ledger.confirm("inputs");
    expect(warned(ledger)).toEqual(["inputs"]);
    remove("src");
    expect((await ledger.resume()).warnings).toEqual([]);
    write({ "src/a.js": "1" });
    expect((await ledger.resume()).warnings).toHaveLength(1);
    await ledger.put({ ...inputs, probe: { type: "file", path: "src/a.js" } });
    expect(warned(ledger)).toEqual([]);
  });

  test("is redacted with its item", async () => {
    const ledger = await built(tree("merger-with-acme/**"));
    await ledger.redact("inputs");
    expect(warned(ledger)).toEqual([]);
    expect(await exported(ledger)).not.toContain("acme");
    expect(await ledger.verify()).toMatchObject({ ok: true });
    await ledger.record(tree("merger-with-acme/**"));
    expect(await exported(ledger)).not.toContain("acme");
  });

  test("is printed by status and recheck, as text", async () => {
    await built(tree("app/\u001b[2J"));
    const { ok } = cli(root);
    for (const verb of ["status", "recheck"]) {
      const output = ok([verb]);
      expect(output).toMatch(/Warnings.*\n +inputs +No file matches "app/);
      expect(output).not.toContain("\u001b");
    }
  });
});

describe.each(["put", "record"])("a repeated %s with another probe", (op) => {
  test("watches the new target and not the old", async () => {
    write({ a: "1", b: "2" });
    const ledger = await built(tree("a"));
    expect((await ledger[op](tree("b"))).reopened).toEqual(["build"]);
    await ledger.reaffirm("build");
    const { seq } = ledger;
    await ledger[op](tree("b"));
    write({ a: "3" });
    expect((await ledger.recheck()).seq).toBe(seq);
    write({ b: "3" });
    expect((await ledger.recheck()).reopened).toEqual(["build"]);
  });

  test("reopens nothing if it sees the same", async () => {
    write({ a: "1" });
    const ledger = await built(tree("a"));
    expect((await ledger[op](tree("a", "b"))).reopened).toEqual([]);
    expect(ledger.get("inputs")).toMatchObject({ version: 1, probe: { globs: ["a", "b"] } });
    expect(warned(ledger)).toEqual(["inputs"]);
  });

  test("keeps corrections, and makes nothing valid", async () => {
    write({ a: "1", b: "2", c: "3" });
    const ledger = await opened(db());
    await ledger.record({ id: "layout", kind: "decision", text: "Flat." });
    const item = (name) => ({ ...tree(name), reliesOn: ["layout"] });
    await ledger.record(item("a"));
    await ledger.revise("inputs", { text: "Corrected." });
    await ledger.revise("layout", { text: "Nested." });
    await ledger[op](item("b"));
    expect(ledger.get("inputs")).toMatchObject({ text: "Corrected.", status: "reopened", probe: { globs: ["b"] } });
    await ledger.retract("inputs");
    await ledger[op](item("c"));
    expect(ledger.get("inputs")).toMatchObject({ status: "retracted", probe: { globs: ["c"] } });
  });

  test("takes the item's authority, or a proposal", async () => {
    write({ a: "1", b: "2" });
    const ledger = await built({ ...tree("a"), authority: "user" });
    const agent = ledger.as("agent");
    await expect(agent[op](tree("b"))).rejects.toMatchObject({ code: "authority" });
    await ledger.approve((await agent.propose([{ op, ...tree("b") }])).id);
    expect((await ledger.recheck()).reopened).toEqual(["build"]);
  });
});

describe("a repeat with the same probe", () => {
  test("notes what it saw", async () => {
    write({ a: "1" });
    const ledger = await built(tree("a"));
    write({ a: "2" });
    expect((await ledger.record(tree("a"))).reopened).toEqual(["build"]);
    write({ a: "1" });
    expect((await ledger.put(tree("a"))).restored).toEqual(["build"]);
  });

  test("does not put an older look over a later one", async () => {
    const item = { id: "inputs", kind: "observation", probe: { type: "custom", name: "price" } };
    let meanwhile = async () => {};
    const price = async () => {
      await meanwhile();
      return 1;
    };
    const ledger = await built(item, { probes: { price } });
    const other = await opened(db(), { probes: { price: () => 2 } });
    meanwhile = async () => void (await other.recheck());
    await ledger.record(item);
    expect(ledger.get("build").status).toBe("reopened");
  });

  test("does not mistake an agent's shorter reach for a change", async () => {
    write({ "outside/a": "1", "project/src/b": "1" });
    fs.symlinkSync("../../outside", join(root, "project/src/door"));
    const ledger = await built(tree("**/door/*"), { root: join(root, "project") });
    const { seq } = ledger;
    await ledger.as("agent").record(tree("**/door/*"));
    expect(ledger.seq).toBe(seq);
  });
});

// Version 0.1.0 wrote the fixture, over the files, the repository and the page that are made again here.
describe("a format 1 fingerprint", () => {
  const dates = { GIT_AUTHOR_DATE: "2026-01-01T00:00:00Z", GIT_COMMITTER_DATE: "2026-01-01T00:00:00Z" };
  const git = (...words) =>
    execFileSync("git", ["-C", root, "-c", "user.name=t", "-c", "user.email=t@example.com", ...words], {
      env: { PATH: process.env.PATH, ...dates },
      stdio: "pipe",
    });
  const commit = (message) => git("commit", "--allow-empty", "-m", message);
  const named = (...globs) => ({ id: "named", kind: "observation", probe: { type: "tree", globs } });
  let [etag, origin] = ["", ""];
  let ledger: Ledger;
  const reopened = async () => (await ledger.recheck()).reopened;

  beforeEach(async () => {
    write({ ".gitignore": ".env\n", "src/a.ts": "1", "app/b.ts": "1", ".env": "1", "late/c.ts": "1" });
    git("init", "-b", "v1");
    commit("one");
    git("tag", "v1");
    commit("two");
    etag = 'W/"1"';
    const server = createServer((_, response) => response.writeHead(200, { etag }).end()).listen(0, "127.0.0.1");
    onTestFinished(() => void server.close());
    await once(server, "listening");
    origin = `http://127.0.0.1:${Object(server.address()).port}`;
    const text = fs.readFileSync("fixtures/probes/format-1.jsonl", "utf8").replace(/http:\/\/[\d.:]+/, origin);
    await (await importLedger(db(), text)).close();
    ledger = await opened(db(), { origins: [origin] });
  });

  test("is adopted once, and no item changes", async () => {
    const items = ledger.items();
    const { seq, changed } = await ledger.recheck();
    expect(changed).toEqual([]);
    etag = '"1"';
    expect((await ledger.recheck()).seq).toBe(seq);
    expect(ledger.items()).toEqual(items);
    expect(warned(ledger)).toEqual(["late", "ref"]);
    expect(await ledger.verify()).toMatchObject({ ok: true });
  });

  test.each([
    ["an edit to an ignored file", "named", () => write({ ".env": "2" }), () => write({ ".env": "1" })],
    ["the loss of an ignored file", "named", () => remove(".env"), () => write({ ".env": "1" })],
    ["a new ignored file", "late", () => write({ "late/.env": "1" }), () => remove("late/.env")],
    ["a commit behind a tag", "ref", () => commit("three"), () => git("reset", "--soft", "HEAD~")],
    ["a branch going back to the tag", "ref", () => git("reset", "--soft", "HEAD~"), () => commit("two")],
  ])("then hides neither %s nor its undoing", async (_, id, change, undo) => {
    await ledger.recheck();
    await ledger.close();
    change();
    ledger = await opened(db(), { origins: [origin] });
    expect(await reopened()).toEqual([`on-${id}`]);
    const { seq } = ledger;
    expect((await ledger.recheck()).seq).toBe(seq);
    undo();
    expect((await ledger.recheck()).restored).toEqual([`on-${id}`]);
  });

  test("is not adopted after a change, and is matched again only where the methods agree", async () => {
    write({ "src/a.ts": "2", "app/b.ts": "2" });
    etag = 'W/"2"';
    expect(await reopened()).toEqual(["on-plain", "on-named", "on-page"]);
    write({ "src/a.ts": "1", "app/b.ts": "1" });
    remove(".env");
    expect((await ledger.recheck()).restored).toEqual(["on-plain"]);
  });

  test("is adopted by a put, but not for another probe", async () => {
    expect((await ledger.put({ ...named("app/**", ".env"), scope: { team: "web" } })).reopened).toEqual(["on-named"]);
    expect(ledger.versions("named")[1].fingerprint).toBe(ledger.versions("named")[0].fingerprint);
    expect((await ledger.put({ ...named("src/**", ".env"), id: "plain" })).reopened).toEqual(["on-plain"]);
  });

  test("is not adopted for a probe that a proposal brought", async () => {
    await ledger.approve((await ledger.propose([{ op: "put", ...named("src/**", ".env"), id: "plain" }])).id);
    expect(await reopened()).toEqual(["on-plain"]);
  });
});

test("a fingerprint taken today is never mistaken for format 1's", async () => {
  write({ ".gitignore": ".env", a: "1" });
  const ledger = await built(tree("a", ".env"));
  write({ ".env": "1" });
  expect((await ledger.recheck()).reopened).toEqual(["build"]);
});
