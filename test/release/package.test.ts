import { execFileSync } from "node:child_process";
import { cpSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { expect, test } from "vitest";

const manifest = JSON.parse(readFileSync("package.json", "utf8"));
const { dependencies, peerDependencies, exports } = manifest;

// A copy with no scripts, since npm 10 would build again under the other tests, whatever it is told.
const cwd = mkdtempSync(join(tmpdir(), "reliance-pack-"));
for (const path of ["dist", "loaders", "docs"]) cpSync(path, join(cwd, path), { recursive: true });
writeFileSync(join(cwd, "package.json"), JSON.stringify({ ...manifest, scripts: {} }));
const packing = execFileSync("npm", ["pack", "--dry-run", "--json"], { cwd, encoding: "utf8" });
rmSync(cwd, { recursive: true });
const packed: string[] = JSON.parse(packing)[0].files.map(({ path }) => path);

/** What the library's files import. The command is one script, which holds all that it needs. */
const imports = packed
  .filter((file) => /^(dist\/(?!bin|inspector\/assets|types)|loaders).*\.(c?js|d\.ts)$/.test(file))
  .flatMap((file) => {
    const found = readFileSync(file, "utf8").matchAll(/(?:[} ]from\s*|\bimport\(\s*|\brequire\()"([\w@.][\w@./-]*)"/g);
    return Array.from(found, ([, name]) => ({ file, name }));
  });

test("the tarball has each file that its entry points import, and no cache for one Node", () => {
  const isPacked = (path: string) => packed.includes(join(path));
  const targetOf = ({ file, name }) => join(dirname(file), file.endsWith(".d.ts") ? name.replace(/js$/, "d.ts") : name);
  const inner = imports.filter(({ name }) => name.startsWith(".")).map(targetOf);
  const entries = Object.values(exports).flatMap((each) => (typeof each === "string" ? each : Object.values(each)));
  expect([...entries, ...inner].filter((path) => !isPacked(path))).toEqual([]);
  expect(packed.filter((path) => path.endsWith(".cache"))).toEqual([]);
});

test("a user installs exactly the packages that the library imports", () => {
  const names = imports.flatMap(({ name }) => /^(?:@[^/]+\/)?[^./][^/]*/.exec(name) ?? []);
  // graphology's declarations import their own types from a peer.
  const needed = new Set([...names.filter((name) => !(name in peerDependencies)), "graphology-types"]);
  expect([...needed].sort()).toEqual(Object.keys(dependencies).sort());
});
