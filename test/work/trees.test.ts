import { execFileSync } from "node:child_process";
import { createHash } from "node:crypto";
import * as fs from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { afterEach, beforeEach, describe, expect, test, vi } from "vitest";
import { scanFile } from "../../src/core/work/probes/file.js";
import { look } from "../../src/core/work/probes/look.js";

vi.mock("../../src/core/work/probes/file.js", { spy: true });

let root: string;
let edits = 0;
beforeEach(() => {
  root = join(fs.realpathSync(fs.mkdtempSync(join(tmpdir(), "trees-"))), "project");
  fs.mkdirSync(root);
});
afterEach(() => {
  vi.unstubAllEnvs();
  fs.rmSync(dirname(root), { recursive: true });
});

const git = (...words) => execFileSync("git", ["-C", root, ...words], { stdio: "pipe" });
const sha256 = (text) => createHash("sha256").update(text).digest("hex");
const link = (name, target) => fs.symlinkSync(target, join(root, name));

function put(name, text = "") {
  fs.mkdirSync(dirname(join(root, name)), { recursive: true });
  fs.writeFileSync(join(root, name), text);
}

async function see(globs, { confined = true, path, storedIn } = {}) {
  const around = { root, salt: "", origins: [], custom: {}, ignore: [join(root, "ledger.db")] };
  const sighting = await look({ type: "tree", globs, path }, { ...around, confined }, { storedIn });
  expect(sighting).toMatchObject({ outcome: "found" });
  return sighting;
}

/** Which of the files change the fingerprint, both when they are first written and when they are edited. */
async function watched(globs, files, options) {
  const noticed = [];
  for (const file of files) {
    const seen = new Set([(await see(globs, options)).fingerprint]);
    for (let writes = 0; writes < 2; writes++) {
      put(file, `edit ${edits++}`);
      seen.add((await see(globs, options)).fingerprint);
    }
    if (seen.size > 1) noticed.push(seen.size === 3 ? file : `${file}, but only once`);
  }
  return noticed;
}

describe("globs", () => {
  test.each([
    [["app/(shop)/**"], ["app/(shop)/a"], ["app/shop/a"]],
    [["app/[slug]"], ["app/[slug]/a"], ["app/b/a"]],
    [["app/[[...all]]/*.tsx"], ["app/[[...all]]/a.tsx"], ["app/[[...all]]/a.css"]],
    [["**/(shop)/*/[id]/[a-c].ts"], ["x/(shop)/y/[id]/b.ts"], ["x/(shop)/y/[id]/d.ts"]],
    [["{app,src/x}/{(a),[b]}/[id].{ts,js}"], ["app/(a)/[id].ts", "src/x/[b]/[id].js"], ["app/(c)/[id].ts"]],
    [["{{name}}/{a,b}/*"], ["{{name}}/{a,b}/x", "{{name}}/a/x"], ["name/a/x"]],
    [["c++/@(x)/+(y)/!z/a|b"], ["c++/@(x)/+(y)/!z/a|b"], ["c++/a"]],
    [["Report (1)*.pdf", "a(b", "a[b"], ["Report (1) final.pdf", "a(b", "a[b"], ["Report.pdf"]],
    [["src", "!notes"], ["src/a", "!notes"], ["notes"]],
    [["\\[id\\]/*"], ["[id]/a"], ["i/a"]],
    [
      ["[ab].txt", "v{1..3}/?", "@(c|d).md"],
      ["[ab].txt", "a.txt", "v2/x", "d.md"],
      ["c.txt", "v4/x", "e.md"],
    ],
    [["src/!(*.test).ts"], ["src/a.ts"], ["src/a.test.ts"]],
    [["./src//", "lib\\**\\*.ts"], ["src/a/b", "lib/a/b.ts"], ["lib/a/b.js"]],
    [["packages/*/src", "apps/*/"], ["packages/a/src/b", "apps/a/b/c"], ["packages/a/b"]],
    [["**", "!src/**", "src/keep"], ["a", "src/keep"], ["src/b"]],
    [["**", "!src/*", "!**/cache"], ["src/a/b"], ["src/c", "a/cache/b"]],
  ])("%j watches %j and not %j", async (globs, inside, outside) => {
    expect(await watched(globs, [...inside, ...outside])).toEqual(inside);
    expect((await see(globs)).warning).toBeUndefined();
  });

  test("an exclusion that names a folder takes out that folder alone", async () => {
    const files = ["app/(shop)/a", "app/[slug]/a", "app/shop/a", "app/s/a"];
    expect(await watched(["app", "!app/(shop)/**", "!**/[slug]"], files)).toEqual(["app/shop/a", "app/s/a"]);
  });

  test("a glob may be absolute, or go up inside the root", async () => {
    put("src/x");
    expect(await watched([join(root, "src/(a)"), "../[b]/*"], ["src/(a)/x", "[b]/x"], { path: "src" })).toHaveLength(2);
  });

  test("each including glob that matches nothing is named, until it matches", async () => {
    expect((await see()).warning).toContain('"**"');
    put("src/a.ts");
    const globs = ["src/**", "SRC/*.js", "docs", ".git/HEAD", "!tmp"];
    expect((await see(globs)).warning).toMatch(/^No file matches "SRC\/\*.js", "docs", ".git\/HEAD",/);
    put("docs/a.md");
    expect((await see(globs)).warning).not.toContain("docs");
  });

  test.runIf(process.platform === "linux")("a name that is not UTF-8 is warned of", async () => {
    fs.writeFileSync(Buffer.from(`${root}/caf\xe9`, "latin1"), "");
    expect((await see()).warning).toContain("not UTF-8");
  });
});

describe("ignored paths", () => {
  test.each([
    ["out/", ["out/**"], ["out/a", "out/b/c"], []],
    ["out/*", ["out/**"], ["out/a", "out/b/c"], []],
    ["out/**", ["out"], ["out/a", "out/b/c"], []],
    ["out/", ["**/*.ts", "out/deep/a.js"], ["out/deep/a.js"], ["out/b.ts", "out/deep/b.ts"]],
    ["dist\n*.log", ["packages/*/{dist,src}/**"], ["packages/a/dist/b"], ["packages/a/src/b.log"]],
    [".env\nnode_modules", ["**/.env"], [".env", "a/.env"], ["node_modules/a/.env"]],
    ["/*\n!/src", ["**"], ["src/a"], ["b", "c/d"]],
  ])("under %j, %j watches %j and not %j", async (rules, globs, inside, outside) => {
    put(".gitignore", rules);
    expect(await watched(globs, [...inside, ...outside])).toEqual(inside);
  });

  test("a folder that ignores its own content is watched when named", async () => {
    put("out/.gitignore", "*\n!.gitignore");
    expect(await watched(undefined, ["out/a"], { path: "out" })).toEqual(["out/a"]);
    expect(await watched(undefined, ["out/b"])).toEqual([]);
  });

  test("tracked files are watched, in a nested repository too, and no monitor runs", async () => {
    put(".gitignore", "*.log\nout/");
    const tracked = ["a.log", "out/é/b", "inner/c.log"];
    for (const name of tracked) put(name);
    git("init");
    git("add", "-f", "a.log", "out");
    git("-C", "inner", "init");
    git("-C", "inner", "add", "c.log");
    git("config", "core.fsmonitor", `touch '${root}/../ran'; false`);
    expect(await watched(undefined, [...tracked, "b.log", "out/é/c", "inner/d.log"])).toEqual(tracked);
    expect(fs.existsSync(`${root}/../ran`)).toBe(false);
  });

  test("without git, a tree is still watched, and warns only in a repository", async () => {
    put(".gitignore", "*.log");
    put("a.log");
    vi.stubEnv("PATH", root);
    expect((await see()).warning).toBeUndefined();
    put(".git/HEAD");
    expect((await see()).warning).toContain("git is not installed");
    expect(await watched(undefined, ["a"])).toEqual(["a"]);
  });
});

describe("links", () => {
  test.each([["src/**"], ["src/*.ts"], ["src/file.ts"]])("%s watches the file behind one", async (glob) => {
    put(".gitignore", "store");
    put("src/x");
    link("src/file.ts", "../store/a");
    expect(await watched([glob], ["store/a", "store/b"])).toEqual(["store/a"]);
  });

  test.each([["src/**"], ["**/*.ts"], ["src/lib"], ["*/lib/*.ts"]])(
    "%s watches the folder behind one",
    async (glob) => {
      put(".gitignore", "store");
      put("src/x");
      link("src/lib", "../store");
      expect(await watched([glob], ["store/a.ts"])).toEqual(["store/a.ts"]);
    },
  );

  test("turning a link from one watched folder to another shows", async () => {
    put("v1/a.ts", "1");
    put("v2/a.ts", "2");
    link("current", "v1");
    const before = await see(["**/*.ts"]);
    fs.unlinkSync(join(root, "current"));
    link("current", "v2");
    expect((await see(["**/*.ts"])).fingerprint).not.toBe(before.fingerprint);
  });

  test("loops end, and lead neither round an exclusion nor to the ledger", async () => {
    for (const [name, target] of Object.entries({ self: ".", a: "b", b: "a", db: "ledger.db" })) link(name, target);
    expect(await watched(["**", "!secret"], ["x", "secret/y", "ledger.db"])).toEqual(["x"]);
    expect((await see(["a"], { confined: false })).warning).toBeUndefined();
  });

  test("a web of links with 2^40 paths is read once", async () => {
    for (let level = 0; level <= 40; level++) put(`${level}/file`);
    for (let level = 0; level < 40; level++) for (const name of "ab") link(`${level}/${name}`, `../${level + 1}`);
    expect(await watched(["0/**"], ["40/file"])).toEqual(["40/file"]);
  });

  test("one that leaves the root is warned of, unless a user names it", async () => {
    put("../outside/a");
    put("src/x");
    link("src/door", "../../outside");
    link("src/file", "../../outside/a");
    for (const confined of [true, false]) {
      expect(await watched(["src"], ["../outside/a"], { confined })).toEqual([]);
      expect((await see(["src"], { confined })).warning).toContain('"src/door", "src/file"');
    }
    for (const glob of ["*/door/*", "*/file"]) {
      expect(await watched([glob], ["../outside/a"])).toEqual([]);
      expect(await watched([glob], ["../outside/a"], { confined: false })).toHaveLength(1);
    }
  });
});

test("an older format's fingerprint is worked out only for an item that has one, and at no further reading", async () => {
  put(".gitignore", "b");
  put("a", "1");
  put("b", "2");
  const stored = sha256(JSON.stringify([["a", false, sha256("1")]]));
  expect(await see(["?"])).toEqual({ outcome: "found", fingerprint: stored });
  link("c", "a");
  vi.mocked(scanFile).mockClear();
  const { fingerprint, former } = await see(["?", "b"], { storedIn: 1 });
  expect(former).toEqual([sha256(`[["a",false,"${sha256("1")}"],["c",true,"a"]]`)]);
  expect(former).not.toContain(fingerprint);
  expect(scanFile).toHaveBeenCalledTimes(2);
  fs.chmodSync(join(root, "a"), 0o755);
  expect(await see(["?", "b"], { storedIn: 2 })).toMatchObject({
    former: [fingerprint],
    fingerprint: expect.not.stringMatching(fingerprint),
  });
});
