import { spawnSync } from "node:child_process";
import * as fs from "node:fs";
import { dirname } from "node:path";
import fc from "fast-check";
import { expect, test } from "vitest";
import { open } from "../../src/index.js";
import { repository } from "../cli/repository.js";
import { words } from "../cli/shell.js";
import { runs } from "../properties/runs.js";

const VAULT = "--git-dir .git/reliance/checkpoints.git";
const EVERY_OBJECT = "cat-file --batch-all-objects --batch";
const changes = ({ files }) => Object.fromEntries(files.map(({ path, change, why }) => [path, why ?? change]));

test("no push sends a checkpoint, and those of an earlier release are moved by any verb", () => {
  const { json, ok, apply, git, write, read, at } = repository({ "a.txt": "one" });
  write({ "old.pem": "OLD-KEY" });
  git("add old.pem");
  const tree = git("write-tree").trim();
  for (const line of ["rm -q --cached old.pem", `update-ref refs/reliance/1 ${tree}`, "pack-refs --all"]) git(line);
  const value = { name: "old", seq: 0, time: "2027-01-01", files: { tree, ref: "refs/reliance/1", place: ":" } };
  apply([{ op: "bookmark", name: "checkpoint:old", value }]);
  json(["status"]);
  expect(git("for-each-ref refs/reliance")).toBe("");

  ok(["hook"], { input: JSON.stringify({ hook_event_name: "UserPromptSubmit", prompt: "Go on." }) });
  expect([json(["checkpoint"])[0].files.ref, git(`${VAULT} for-each-ref refs/reliance`)]).toEqual([
    "refs/checkpoints/1",
    "",
  ]);

  write({ "old.pem": "NEW-KEY" });
  json(words("checkpoint new"));
  for (const line of ["init -q --bare .git/remote", "push -q --mirror .git/remote", "gc -q --prune=now"]) git(line);
  expect(git(`-C .git/remote ${EVERY_OBJECT}`) + git(EVERY_OBJECT)).not.toContain("-KEY");
  expect(fs.statSync(at(".git/reliance")).mode & 0o077).toBe(0);
  json(words("rewind old --workspace"));
  expect(read("old.pem")).toBe("OLD-KEY");
});

test("an earlier release's checkpoint brings back no ledger, keeps a script runnable, and is upgraded once", async () => {
  const { json, apply, git, write, read, at } = repository({ "a.txt": "one" });
  await (await open(at("other.db"))).close();
  json(words("record a --kind decision --text A"));
  write({ "run.sh": "old", "other.db-wal": "log", ".reliance/private": JSON.stringify([["run.sh", 0o600]]) });
  fs.chmodSync(at("run.sh"), 0o700);
  git("add -f run.sh other.db other.db-wal .reliance/private");
  const tree = git("write-tree").trim();
  for (const line of [`update-ref refs/reliance/1 ${tree}`, "rm -qf run.sh other.db other.db-wal .reliance/private"])
    git(line);
  const value = { name: "old", seq: 1, time: "2027-01-01", files: { tree, ref: "refs/reliance/1", place: ":" } };
  apply([{ op: "bookmark", name: "checkpoint:old", value }]);

  expect(changes(json(words("rewind old --workspace")))).toEqual({ "run.sh": "recreated" });
  expect([read("other.db"), fs.statSync(at("run.sh")).mode & 0o777]).toEqual([undefined, 0o700]);
  expect(json(["checkpoint"])[0].files).toMatchObject({ tree, ref: "refs/checkpoints/1" });
});

test("a file that a rewind has uncovered is neither copied nor deleted by the next, until git tracks it", () => {
  const { json, git, write, read } = repository({ "a.txt": "one" });
  json(words("checkpoint start"));
  write({ ".gitignore": ".env\n*.log\n", ".env": "MY-KEY", "logs/a.log": "MY-LOG" });
  json(words("rewind start --workspace"));
  write({ "logs/notes.txt": "not ignored" });
  expect(changes(json(words("rewind start --workspace")))).toEqual({ "logs/notes.txt": "removed" });
  expect([".gitignore", ".env", "logs/a.log"].map(read)).toEqual([undefined, "MY-KEY", "MY-LOG"]);
  expect(git(`${VAULT} ${EVERY_OBJECT}`)).not.toContain("MY-");
  git("add .env");
  expect(changes(json(words("rewind start --workspace")))).toEqual({ ".env": "removed" });
});

test("what was ignored at the checkpoint is not copied, and stays even if its folder has moved", () => {
  const { json, git, write, read, at } = repository({
    ".gitignore": "/.env\n/old/key\n",
    "old/a.txt": "one",
    "d/b": "b",
  });
  write({ ".env": "MY-KEY", "old/key": "MOVED" });
  json(words("checkpoint start"));
  write({ ".gitignore": "" });
  fs.renameSync(at("old"), at("new"));
  fs.chmodSync(at("d"), 0o777);
  expect(changes(json(words("rewind start --workspace")))).toMatchObject({ "new/a.txt": "removed", "d/": "restored" });
  expect([read(".env"), read("new/key"), fs.statSync(at("d")).mode & 0o002]).toEqual(["MY-KEY", "MOVED", 0]);
  expect(git(`${VAULT} ${EVERY_OBJECT}`)).not.toContain("MY-");
});

test("no ledger and none of our settings are rewound", async () => {
  const { json, ok, git, write, read, at } = repository({ "app/.mcp.json": "{}" });
  let paid = 0;
  const pay = async (file: string, id: string) => {
    await using ledger = await open(at(file));
    await ledger.effect({ id, text: "MY-BILL", run: () => ++paid });
  };
  await pay("before.db", "first");
  json(words("checkpoint start"));
  ok(words("init claude-code"));
  ok(words("init codex"));
  write({ "app/.mcp.json": "{ }" });
  const payAll = () => Promise.all([pay("before.db", "second"), pay("data/since", "third")]);
  await payAll();
  const ours = [".claude/settings.json", ".mcp.json", ".codex/hooks.json", ".codex/config.toml"];
  const before = ours.map(read);
  expect(changes(json(words("rewind start --workspace")))).toEqual({
    "app/.mcp.json": "restored",
    ...Object.fromEntries(ours.map((path) => [path, "it holds the settings of reliance"])),
  });
  await payAll();
  expect([paid, ours.map(read)]).toEqual([3, before]);
  expect(git(`${VAULT} ${EVERY_OBJECT}`)).not.toContain("MY-BILL");
});

test("a submodule is mentioned while it has changes, or is at another commit", () => {
  const { json, ok, git, write, read, at } = repository({ "a.txt": "one" });
  write({ "lib/b.txt": "one" });
  for (const line of ["-C lib init -q", "-C lib add -A", "-C lib commit -q -m lib", "add lib"]) git(line);
  expect(ok(words("checkpoint clean"))).not.toContain("lib");
  expect(json(words("rewind clean --workspace --dry-run")).files).toEqual([]);
  write({ "lib/b.txt": "two" });
  expect(ok(words("checkpoint dirty"))).toMatch(/does not hold the uncommitted changes in the submodule.* lib\./);
  expect(ok(words("rewind clean --workspace"))).toMatch(/left +lib .*submodule.*has uncommitted changes/);
  git("-C lib commit -q -am two");
  expect(changes(json(words("rewind clean --workspace"))).lib).toContain("has changed since");
  expect(read("lib/b.txt")).toBe("two");
  fs.rmSync(at("lib"), { recursive: true });
  expect(changes(json(words("rewind clean --workspace"))).lib).toContain("it is gone");
});

const PATHS = ["a", "b", "d", "d/x", "d/y", "p/q/r", ".env"];
const path = fc.constantFrom(...PATHS);
const edit = fc.oneof(
  { weight: 4, arbitrary: fc.record({ write: path }) },
  fc.record({ remove: fc.constantFrom(...PATHS, "p") }),
  fc.record({ ignore: fc.subarray([".env", "d/", "b"]) }),
);
const rewind = fc.record({
  edits: fc.array(edit, { minLength: 2, maxLength: 5 }),
  to: fc.nat(),
  nth: fc.integer({ min: 1, max: 14 }),
  saves: fc.uniqueArray(path, { maxLength: 5 }),
  byRenaming: fc.boolean(),
  kill: fc.boolean(),
});

test("under random edits, kills and rewinds, each content that a file had at a rewind is on disk or in a checkpoint", () => {
  const seen = { kills: 0, overtaken: 0 };
  const property = fc.property(fc.array(rewind, { minLength: 4, maxLength: 6 }), (rewinds) => {
    const { json, git, at, read, interrupted, folder } = repository({ README: "read me" });
    let made = 0;
    const fresh = () => `content-${++made}.`;
    const isFile = (name: string) => fs.existsSync(at(name)) && fs.statSync(at(name)).isFile();
    const write = (name: string) => {
      if (isFile(dirname(name))) fs.rmSync(at(dirname(name)));
      fs.rmSync(at(name), { recursive: true, force: true });
      fs.mkdirSync(dirname(at(name)), { recursive: true, mode: 0o700 });
      fs.writeFileSync(at(name), fresh(), { mode: 0o600 });
    };
    for (const name of ["a", "b", "d/x", "p/q/r"]) write(name);
    json(words("checkpoint start"));

    for (const { edits, to, nth, saves: saved, byRenaming, kill } of rewinds) {
      for (const each of edits) {
        if ("write" in each) write(each.write);
        else if ("ignore" in each) fs.writeFileSync(at(".gitignore"), each.ignore.join("\n"));
        else if (fs.existsSync(at(each.remove))) fs.rmSync(at(each.remove), { recursive: true });
      }
      const names = json(["checkpoint"]).map(({ name }) => name);
      const saves = saved.map((path) => ({ path, content: fresh(), byRenaming }));
      const before = new Map(PATHS.filter(isFile).map((name) => [name, read(name)]));
      const args = ["rewind", names[to % names.length], "--workspace"];
      const { signal, status, stdout, stderr } = interrupted(args, { nth, saves, kill });
      expect(signal ?? status, stderr).toBeOneOf(["SIGKILL", 0]);
      seen.kills += Number(signal !== null);
      seen.overtaken += Number(stdout.includes("it changed during the rewind"));
      // What the editor itself wrote over is not the rewind's to keep.
      for (const { path, content } of saves) if (stderr.includes(content)) before.set(path, content);

      const trees = json(["checkpoint"]).map(({ files }) => files.tree);
      const onDisk = spawnSync("grep", ["-rh", "--exclude-dir=.git", "^content-", "."], { cwd: folder }).stdout;
      const kept = onDisk + git(`${VAULT} grep -h -e content- -e refs ${trees.join(" ")}`);
      expect([...before].filter(([, content]) => !kept.includes(content))).toEqual([]);
      // Every file and folder here was made private.
      const open = [...PATHS, "p", "p/q"].filter(
        (name) => fs.existsSync(at(name)) && fs.statSync(at(name)).mode & 0o077,
      );
      expect(open).toEqual([]);
    }
  });
  fc.assert(property, runs(4));
  expect(Math.min(seen.kills, seen.overtaken)).toBeGreaterThan(0);
});

test("a first checkpoint of many files is one pack, from which a drop still removes what only it kept", () => {
  const { json, git, write } = repository({ "a.txt": "one" });
  write({ ...Object.fromEntries(Array.from({ length: 250 }, (_, n) => [`many/${n}`, `${n}`])), key: "MY-KEY" });
  json(words("checkpoint first"));
  expect(git(`${VAULT} count-objects -v`)).toContain("packs: 1");
  write({ key: "none" });
  json(words("checkpoint second"));
  json(words("checkpoint --drop first"));
  expect(git(`${VAULT} ${EVERY_OBJECT}`)).not.toContain("MY-KEY");
  write({ "many/7": "changed" });
  const { files, undo } = json(words("rewind second --workspace"));
  expect(changes({ files })).toEqual({ "many/7": "restored" });
  json(words(`checkpoint --drop second ${undo}`));
  expect(git(`${VAULT} ${EVERY_OBJECT}`)).toBe("");
});

test("a first checkpoint takes what git has, loose or packed, and outlives git's own copy", () => {
  const many = (folder) => Object.fromEntries(Array.from({ length: 150 }, (_, n) => [`${folder}/${n}`, folder + n]));
  const { json, git, write, read, at } = repository(many("packed"));
  git("gc -q");
  write(many("loose"));
  git("add loose");
  write({ "loose/1": "changed" });
  json(words("checkpoint first"));
  for (const name of ["loose", "packed", ".git/objects", ".git/refs", ".git/packed-refs", ".git/index"])
    fs.rmSync(at(name), { recursive: true });
  git("init -q");
  json(words("rewind first --workspace"));
  expect(["packed/7", "loose/7", "loose/1"].map(read)).toEqual(["packed7", "loose7", "changed"]);
});

test("a worktree cannot drop the checkpoints of another, until that is removed", () => {
  const { json, run, git, at } = repository({ "a.txt": "one" });
  json(words("checkpoint main"));
  git("worktree add -q .git/linked");
  const linked = { cwd: at(".git/linked") };
  json(words("checkpoint side"), linked);
  const refusal = { status: 1, stderr: expect.stringContaining("has the files of another worktree") };
  expect(run(words("checkpoint --drop side main"), linked)).toMatchObject(refusal);
  expect(run(words("checkpoint --drop side"))).toMatchObject(refusal);
  git("worktree remove .git/linked");
  json(words("checkpoint --drop side"));
  expect(json(["checkpoint"]).map(({ name }) => name)).toEqual(["main"]);
});
