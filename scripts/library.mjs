// Bundles the library's entry points over what `tsc` made of them. Loading some hundreds of modules one by one would
// take most of a short program's time. The entry points share their chunks, so each class still exists once.
import { readFileSync, rmSync, writeFileSync } from "node:fs";
import { build } from "esbuild";
import { licencesOf } from "./licences.mjs";

/** Every program loads these. zod alone is about a hundred modules, most of them translations. */
const BUNDLED = ["fastest-levenshtein", "immer", "p-limit", "zod"];

const { exports, imports, dependencies, peerDependencies } = JSON.parse(readFileSync("package.json", "utf8"));
const entries = Object.values(exports).flatMap((target) => target.default ?? []);

rmSync("dist/chunks", { recursive: true, force: true });
const { metafile } = await build({
  entryPoints: entries.map((path) => path.replace("./dist/", "src/").replace(/\.js$/, ".ts")),
  outbase: "src",
  outdir: "dist",
  chunkNames: "chunks/[name]-[hash]",
  bundle: true,
  splitting: true,
  format: "esm",
  platform: "node",
  target: "node20",
  external: Object.keys({ ...imports, ...dependencies, ...peerDependencies }).filter((name) => !BUNDLED.includes(name)),
  metafile: true,
});
writeFileSync("dist/chunks/LICENSES.txt", licencesOf(metafile));
