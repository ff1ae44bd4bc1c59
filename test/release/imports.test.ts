import { readdirSync, readFileSync } from "node:fs";
import { dirname, join, relative, sep } from "node:path";
import { build } from "esbuild";
import { expect, test } from "vitest";

const BASE = ["model", "platform"];
const CORE = ["engine", "state", "rules", "reads", "history", "writer", "work", "boundary", "ledger"];
const EDGES = ["agent", "coding", "hosts", "upgrade", "inspector", "eval", "cli"];
const ORDER = [...BASE, ...CORE, "index.ts", ...EDGES];

const layerOf = (file) => relative("src", file).replace(`core${sep}`, "").split(sep)[0].replace(/\.js$/, ".ts");
const files = readdirSync("src", { recursive: true, encoding: "utf8" }).filter((file) => /\.tsx?$/.test(file));
const imports = files.flatMap((name) => {
  const file = join("src", name);
  const paths = readFileSync(file, "utf8").matchAll(/(?:from |import\()"(\.[^"]+)"/g);
  return Array.from(paths, ([, path]) => ({ file, path, from: layerOf(file), to: layerOf(join(dirname(file), path)) }));
});
const breaches = (isBreach) => imports.filter(isBreach).map(({ file, path }) => `${file} imports ${path}`);

test("imports point only up the list of folders", () => {
  expect(new Set(imports.map(({ from }) => from)).size).toBe(ORDER.length);
  // Whoever meets older stored data loads what opens it.
  // Masking imports nothing of ours, and an error's message needs it.
  // A ledger that hooks have written to loads what looks at their checkouts.
  const pointsDown = ({ from, to, path }) =>
    to !== "upgrade" && !/\/(?:credentials|outside)\.js$/.test(path) && ORDER.indexOf(to) > ORDER.indexOf(from);
  expect(breaches((each) => !ORDER.includes(each.to) || pointsDown(each))).toEqual([]);
});

test("the engine and the stores know nothing of the view", () => {
  expect(breaches(({ from, to }) => from === "engine" && to !== from)).toEqual([]);
  expect(breaches(({ from, to }) => from === "history" && to !== from && !BASE.includes(to))).toEqual([]);
});

test("the edges use only the public handle and the model", () => {
  // These hold no view. A report runs them in the browser, on what the handle gave.
  const isPortable = (path) => /\/reads\/(explain|obstacles)\.js$/.test(path);
  // What opens older data works on the core's own terms.
  const isEdge = (layer) => EDGES.includes(layer) && layer !== "upgrade";
  expect(breaches(({ from, to, path }) => isEdge(from) && CORE.includes(to) && !isPortable(path))).toEqual([]);
});

test("importing the library and opening a ledger load no MCP, PostgreSQL, UI or evaluation code", async () => {
  const options = {
    bundle: true,
    write: false,
    metafile: true,
    packages: "external",
    platform: "node",
    format: "esm",
    // As Node resolves, and not as a bundler would.
    conditions: ["module-sync"],
  } as const;
  const { metafile } = await build({ entryPoints: ["src/index.ts"], ...options });
  const loaded = new Set(["src/index.ts", "src/core/ledger/open-on.ts"]);
  for (const file of loaded) {
    for (const { path, kind } of metafile.inputs[file]?.imports ?? [])
      if (kind === "import-statement") loaded.add(path);
  }
  const packages = [...loaded].filter((path) => !/^(src\/|loaders\/|node:)/.test(path));
  expect(packages.sort()).toEqual([
    "@secretlint/secretlint-rule-preset-recommend",
    "fastest-levenshtein",
    "p-limit",
    "zod",
  ]);
  // Another writer's older transaction is followed under the store's lock, where nothing can be loaded.
  const isForeign = (path) => EDGES.includes(layerOf(path)) || path.includes("postgres/");
  expect([...loaded].filter(isForeign)).toEqual(["src/upgrade/events.ts"]);
});
