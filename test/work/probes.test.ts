import { execFileSync } from "node:child_process";
import { createHash } from "node:crypto";
import * as fs from "node:fs";
import { createServer } from "node:http";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { afterEach, beforeEach, describe, expect, onTestFinished, test, vi } from "vitest";
import { checkProbe, look } from "../../src/core/work/probes/look.js";
import { TreeListing } from "../../src/core/work/probes/walk.js";

let home: string;
let root: string;
beforeEach(() => {
  home = fs.realpathSync(fs.mkdtempSync(join(tmpdir(), "probes-")));
  root = join(home, "project");
  fs.mkdirSync(root);
});
afterEach(() => {
  vi.useRealTimers();
  vi.unstubAllEnvs();
  fs.rmSync(home, { recursive: true });
});

const around = (more = {}) => ({ root, salt: "salt", origins: [], custom: {}, ignore: [], ...more });
const see = (probe, more = {}, confined = false) => look(probe, around({ ...more, confined }));
const check = (probe, more = {}, confined = false) => checkProbe(probe, around({ ...more, confined }));
const sha256 = (text) => createHash("sha256").update(text).digest("hex");
const git = (...words) =>
  execFileSync("git", ["-C", root, "-c", "user.name=test", "-c", "user.email=test@example.com", ...words], {
    encoding: "utf8",
    stdio: "pipe",
  }).trim();
const GONE = { outcome: "gone" };
const unreadable = (words) => ({ outcome: "unreadable", reason: expect.stringContaining(words) });

async function fingerprint(probe, more = {}, confined = false) {
  const sighting = await see(probe, more, confined);
  expect(sighting).toMatchObject({ outcome: "found" });
  return sighting.fingerprint;
}

function write(files) {
  for (const [name, text] of Object.entries(files)) {
    fs.mkdirSync(dirname(join(root, name)), { recursive: true });
    fs.writeFileSync(join(root, name), text);
  }
}

describe("file", () => {
  const probe = { type: "file", path: "a.txt" };

  test("follows the bytes and not the clock", async () => {
    write({ "a.txt": "one" });
    fs.utimesSync(join(root, "a.txt"), 1, 1);
    expect(await fingerprint(probe)).toBe(sha256("one"));
    write({ "a.txt": "two".repeat(100_000) });
    expect(await fingerprint(probe)).toBe(sha256("two".repeat(100_000)));
  });

  test("is gone when it, or its folder, is", async () => {
    expect(await see(probe)).toEqual(GONE);
    write({ "a.txt": "" });
    expect(await see({ type: "file", path: "a.txt/b" })).toEqual(GONE);
  });

  test("a FIFO, a folder, a loop of links and a NUL are unreadable", async () => {
    execFileSync("mkfifo", [join(root, "pipe")]);
    fs.symlinkSync("loop", join(root, "loop"));
    for (const path of ["pipe", ".", "loop", "a\0b"]) {
      expect(await see({ type: "file", path })).toMatchObject({ outcome: "unreadable" });
    }
  });
});

describe("tree", () => {
  const tree = { type: "tree" };

  test("an edit, a new file, a rename and a new link each show, and undoing them shows too", async () => {
    write({ "src/a.ts": "a" });
    const seen = [await fingerprint(tree)];
    for (const change of [
      () => write({ "src/a.ts": "b" }),
      () => write({ ".hidden": "" }),
      () => fs.renameSync(join(root, ".hidden"), join(root, "shown")),
      () => fs.symlinkSync(".", join(root, "self")),
    ]) {
      change();
      seen.push(await fingerprint(tree));
    }
    expect(new Set(seen).size).toBe(5);
    for (const name of ["shown", "self"]) fs.unlinkSync(join(root, name));
    write({ "src/a.ts": "a" });
    expect(await fingerprint(tree)).toBe(seen[0]);
  });

  test("a moved checkout looks the same", async () => {
    write({ "src/a.ts": "a" });
    const before = await fingerprint(tree);
    fs.renameSync(root, join(home, "moved [1]"));
    expect(await fingerprint(tree, { root: join(home, "moved [1]") })).toBe(before);
    expect(await see(tree)).toEqual(GONE);
  });

  test("leaves out .git, .reliance, the ledger and FIFOs", async () => {
    const more = { ignore: [join(root, "my[1].db")] };
    const before = await fingerprint(tree, more);
    write({ ".git/HEAD": "", "sub/.reliance/ledger.db": "", "my[1].db": "", "my[1].db-wal": "", "my[1].db-shm": "" });
    execFileSync("mkfifo", [join(root, "pipe")]);
    expect(await fingerprint(tree, more)).toBe(before);
    expect(await fingerprint(tree)).not.toBe(before);
  });

  test("lists what git lists", async () => {
    git("init");
    const names = ["a.log", "A.LOG", "keep.log", "top", "x.tmp", "build/out", "deep/y.tmp", "deep/top", "#c", "..."];
    for (const folder of ["", "sub/", "[id]/"]) write(Object.fromEntries(names.map((name) => [folder + name, ""])));
    write({
      ".gitignore": "\uFEFF*.log\r\n\r\n#c\r\n/top\r\nbuild/\r\n",
      "sub/.gitignore": "!keep.log\n*.tmp\n!build/\ndeep/top\n",
      "[id]/.gitignore": "/x.tmp\n\\#c\n",
    });
    const listed = new TreeListing(root, around({ confined: true }));
    await listed.list(["**"]);
    const expected = git("ls-files", "-z", "--others", "--exclude-per-directory=.gitignore").split("\0");
    expect([...listed.entries.keys()].sort()).toEqual(expected.filter(Boolean).sort());
  });

  test.each([
    [{ globs: ["src/**/*.{ts,js}", "!**/*.test.ts"] }, "src/a.ts", "src/a.test.ts"],
    [{ globs: ["src"] }, "src/a.ts", "readme"],
    [{ globs: ["readme", "a.log"] }, "a.log", "b.log"],
    [{ globs: ["!src"] }, "readme", "src/a.ts"],
    [{ path: "src" }, "src/a.ts", "src/a.log"],
    [{ path: "dist" }, "dist/a.js", "readme"],
  ])("%j sees %s and not %s", async (fields, inside, outside) => {
    write({ ".gitignore": "*.log\ndist\n", [inside]: "", [outside]: "" });
    const probe = { ...tree, ...fields };
    const before = await fingerprint(probe, {}, true);
    write({ [outside]: "edited" });
    expect(await fingerprint(probe, {}, true)).toBe(before);
    write({ [inside]: "edited" });
    expect(await fingerprint(probe, {}, true)).not.toBe(before);
  });
});

describe("a model's probe", () => {
  beforeEach(() => {
    write({ "../outside/secret": "one", inside: "" });
    git("-C", "../outside", "init");
    fs.symlinkSync("../outside", join(root, "door"));
    fs.symlinkSync("../outside/later", join(root, "dangling"));
  });

  test.each([
    { type: "file", path: "../outside/secret" },
    { type: "file", path: "../project-2/missing" },
    { type: "file", path: "door/secret" },
    { type: "file", path: "dangling" },
    { type: "git", ref: "HEAD", path: "door" },
    { type: "tree", path: "door" },
    { type: "tree", globs: ["../outside/*"] },
    { type: "tree", globs: ["door/**"] },
    { type: "tree", globs: ["{door,src}/*"] },
    { type: "tree", globs: ["{src,door}/secret"] },
    { type: "tree", path: "missing", globs: ["../../*"] },
  ])("may not leave the root by %j, though a person's may", async (probe) => {
    await expect(check(probe, {}, true)).rejects.toMatchObject({ code: "authority" });
    expect(await see(probe, {}, true)).toEqual(unreadable("leaves the project"));
    await check(probe);
    expect((await see(probe)).outcome).not.toBe("unreadable");
  });

  test("learns nothing through a link in its tree", async () => {
    const before = await fingerprint({ type: "tree" }, {}, true);
    write({ "../outside/secret": "two" });
    expect(await fingerprint({ type: "tree" }, {}, true)).toBe(before);
  });

  test("may use an absolute path, a missing file, or a root that is itself a link", async () => {
    fs.symlinkSync(root, join(home, "alias"));
    const more = { root: join(home, "alias") };
    expect(await fingerprint({ type: "file", path: join(root, "inside") }, more, true)).toBe(sha256(""));
    await expect(check({ type: "file", path: "..not/yet" }, more, true)).resolves.toBeUndefined();
  });
});

describe("git", () => {
  beforeEach(() => {
    git("init");
    git("commit", "--allow-empty", "-m", "one");
  });

  test("gives the commit of a branch or a tag, and a deleted one is gone", async () => {
    const first = git("rev-parse", "HEAD");
    git("tag", "-a", "v1", "-m", "v1");
    git("commit", "--allow-empty", "-m", "two");
    expect(await fingerprint({ type: "git", ref: "HEAD" })).toBe(git("rev-parse", "HEAD"));
    expect(await fingerprint({ type: "git", ref: "v1" })).toBe(first);
    git("tag", "-d", "v1");
    expect(await see({ type: "git", ref: "v1" })).toEqual(GONE);
  });

  test.each(["heads", "remotes"])("a tag does not hide the branch of its name under %s", async (kind) => {
    const [probe, first] = [{ type: "git", ref: "a/b" }, git("rev-parse", "HEAD")];
    git("update-ref", `refs/${kind}/a/b`, first);
    expect(await see(probe)).toEqual({ outcome: "found", fingerprint: first, former: [first] });
    git("tag", "a/b");
    git("commit", "--allow-empty", "-m", "two");
    const second = git("rev-parse", "HEAD");
    git("update-ref", `refs/${kind}/a/b`, second);
    const warning = expect.stringContaining("refs/tags/a/b");
    expect(await see(probe)).toEqual({ outcome: "found", fingerprint: second, former: [first], warning });
    expect(await fingerprint({ ...probe, ref: "a/b~1" })).toBe(first);
    expect(await see({ ...probe, ref: "refs/tags/a/b" })).toEqual({
      outcome: "found",
      fingerprint: first,
      former: [first],
    });
  });

  test("a broken repository is unreadable, even inside another's hook", async () => {
    write({ "../other/.git": "gitdir: nowhere" });
    vi.stubEnv("GIT_DIR", join(root, ".git"));
    expect(await see({ type: "git", ref: "HEAD", path: "../other" })).toEqual(unreadable("repository"));
  });

  test.each(["--all", "-h", ":file", "HEAD..HEAD", "^HEAD"])("%s is not a ref", async (ref) => {
    await expect(check({ type: "git", ref })).rejects.toMatchObject({ code: "invalid" });
    expect(await see({ type: "git", ref })).toEqual(unreadable("not a branch"));
  });

  test("a partial clone does not run its fetch program", async () => {
    const [marker, ref] = [join(home, "ran"), "1".repeat(40)];
    git("config", "remote.origin.url", root);
    git("config", "remote.origin.promisor", "true");
    git("config", "remote.origin.uploadpack", `touch '${marker}'; false`);
    vi.stubEnv("GIT_NO_LAZY_FETCH", "0");
    expect((await see({ type: "git", ref })).outcome).not.toBe("found");
    expect(fs.existsSync(marker)).toBe(false);
    expect(() => git("rev-parse", "--verify", `${ref}^{commit}`)).toThrow();
    expect(fs.existsSync(marker)).toBe(true);
  });
});

test("env gives a digest that depends on the value and the salt", async () => {
  const probe = { type: "env", name: "PROBED" };
  expect(await see(probe)).toEqual(GONE);
  expect(await see({ type: "env", name: "toString" })).toEqual(GONE);
  vi.stubEnv("PROBED", "hunter2");
  const first = await fingerprint(probe);
  expect(first).toMatch(/^[0-9a-f]{64}$/);
  expect(await fingerprint(probe)).toBe(first);
  expect(await fingerprint(probe, { salt: "other" })).not.toBe(first);
  vi.stubEnv("PROBED", "");
  expect(await fingerprint(probe)).not.toBe(first);
});

describe("http", () => {
  async function serve(handle) {
    const asked = [];
    const server = createServer((request, response) => {
      asked.push(request.url);
      handle(response, request.url);
    });
    await new Promise((resolve) => server.listen(0, "127.0.0.1", resolve));
    onTestFinished(() => {
      server.close().closeAllConnections();
    });
    const url = `http://127.0.0.1:${server.address().port}`;
    return { url, asked, probe: { type: "http", url, timeoutMs: 60_000 }, allowed: { origins: [`${url}/`] } };
  }

  test("goes by the ETag, else by the body", async () => {
    let [headers, body] = [{ etag: '"1"' }, "one"];
    const { probe, allowed } = await serve((response) => response.writeHead(200, headers).end(body));
    const first = await fingerprint(probe, allowed);
    body = "two";
    expect(await fingerprint(probe, allowed)).toBe(first);
    headers = { etag: '"2"' };
    expect(await fingerprint(probe, allowed)).not.toBe(first);
    headers = { "last-modified": new Date().toUTCString() };
    expect(await fingerprint(probe, allowed)).toBe(sha256("two"));
  });

  test("a weak ETag equals its strong form, and format 1 may have stored either", async () => {
    let headers = { etag: '"1"' };
    const { probe, allowed } = await serve((response) => response.writeHead(200, headers).end("one"));
    const former = ['"1"', 'W/"1"'].map((etag) => sha256(JSON.stringify(["/", etag])));
    expect(await see(probe, allowed)).toEqual({ outcome: "found", fingerprint: former[0], former });
    headers = { etag: 'W/"1"' };
    expect(await see(probe, allowed)).toEqual({ outcome: "found", fingerprint: former[0], former });
    headers = {};
    expect((await see(probe, allowed)).former).toEqual([sha256("one")]);
  });

  test.each([
    [404, GONE],
    [410, GONE],
    [403, unreadable("403")],
    [503, unreadable("503")],
  ])("%i is %j", async (status, sighting) => {
    const { probe, allowed } = await serve((response) => response.writeHead(status).end());
    expect(await see(probe, allowed)).toEqual(sighting);
  });

  test("never asks an origin that was not allowed, even by redirect", async () => {
    const far = await serve((response) => response.end("far"));
    const near = await serve((response) => response.writeHead(302, { location: `${far.url}/?token=hunter2` }).end());
    await expect(check(far.probe, near.allowed)).rejects.toMatchObject({ code: "invalid" });
    expect(await see(far.probe, near.allowed)).toEqual(unreadable(far.url));
    const redirected = await see(near.probe, near.allowed);
    expect(redirected).toEqual(unreadable(far.url));
    expect(redirected.reason).not.toContain("hunter2");
    expect(far.asked).toEqual([]);
    expect(await fingerprint(near.probe, { origins: [near.url, far.url] })).toBe(sha256("far"));
  });

  test("a password in the URL is refused", async () => {
    const { url, allowed } = await serve((response) => response.end());
    const probe = { type: "http", url: url.replace("//", "//me:hunter2@") };
    await expect(check(probe, allowed)).rejects.toMatchObject({ code: "invalid" });
  });

  test("gives up on a loop, a stalled body and a huge one", async () => {
    const { url, probe, allowed } = await serve((response, path) => {
      if (path === "/loop") response.writeHead(307, { location: "/loop" }).end();
      else if (path === "/stall") response.write("a");
      else response.writeHead(200, path === "/dated" ? { "last-modified": "then" } : {}).end(Buffer.alloc(33 << 20));
    });
    expect(await see({ ...probe, url: `${url}/loop` }, allowed)).toEqual(unreadable("redirects"));
    expect(await see({ ...probe, url: `${url}/stall`, timeoutMs: 50 }, allowed)).toEqual(unreadable("50 ms"));
    expect(await see({ ...probe, url: `${url}/huge` }, allowed)).toEqual(unreadable("larger"));
    expect(await see({ ...probe, url: `${url}/dated` }, allowed)).toMatchObject({ outcome: "found" });
  });
});

describe("custom", () => {
  const probe = { type: "custom", name: "row" };
  const answering = (row) => ({ custom: { row } });

  test("digests the answer, whatever the order of its keys", async () => {
    const echo = answering(async (input) => input);
    const first = await fingerprint({ ...probe, input: { a: 1, b: 2 } }, echo);
    expect(await fingerprint({ ...probe, input: { b: 2, a: 1 } }, echo)).toBe(first);
    expect(await fingerprint({ ...probe, input: null }, echo)).not.toBe(first);
    expect(await see(probe, echo)).toEqual(GONE);
    expect(await see({ ...probe, input: new Map() }, echo)).toEqual(unreadable("not JSON"));
  });

  test.each(["rows", "constructor"])("%s was not registered", async (name) => {
    await expect(check({ ...probe, name }, answering(Number))).rejects.toMatchObject({ code: "invalid" });
    expect(await see({ ...probe, name }, answering(Number))).toEqual(unreadable("No probe named"));
  });

  test("an error's message stays out of the reason", async () => {
    const failing = answering(() => {
      throw Object.assign(new Error("password hunter2 refused"), { code: "EACCES" });
    });
    expect(await see(probe, failing)).toEqual({ outcome: "unreadable", reason: "Looking failed with EACCES." });
  });

  test("one that never answers is aborted", async () => {
    vi.useFakeTimers();
    const hanging = vi.fn(() => new Promise(() => {}));
    const sighting = see(probe, answering(hanging));
    await vi.runAllTimersAsync();
    expect(await sighting).toEqual(unreadable("no answer"));
    expect(hanging.mock.calls[0][1].signal.aborted).toBe(true);
  });
});
