// Bundles the library's entry points over what `tsc` made of them. Loading some hundreds of modules one by one would
// take most of a short program's time. The entry points share their chunks, so each class still exists once.
// Whatever is not among the dependencies or the peers goes in, so nobody installs a package to use a part of it.
import { readFileSync, rmSync, writeFileSync } from "node:fs";
import { relative, resolve } from "node:path";
import { build } from "esbuild";
import { completeDeclarations } from "./declarations.mjs";
import { licencesOf } from "./licences.mjs";

const { exports, imports, dependencies, peerDependencies } = JSON.parse(readFileSync("package.json", "utf8"));
const entries = Object.values(exports).filter((target) => target.default);
const sourceOf = (path) => path.replace("./dist/", "src/").replace(/\.js$/, ".ts");

const options = {
  entryPoints: entries.map((entry) => sourceOf(entry.default)),
  outbase: "src",
  outdir: "dist",
  chunkNames: "chunks/[name]-[hash]",
  bundle: true,
  splitting: true,
  format: "esm",
  platform: "node",
  target: "node20",
  external: Object.keys({ ...imports, ...dependencies, ...peerDependencies }),
  metafile: true,
  // Scanning the text is the largest part of an import. Names stay, for stack traces.
  minifyWhitespace: true,
  lineLimit: 200,
};

const SECRETLINT = "@secretlint/secretlint-rule-preset-recommend";

/** Puts these texts in the place of the modules that they name. */
const standIns = (texts) => ({
  name: "stand-ins",
  setup({ onResolve, onLoad }) {
    const filter = new RegExp(`^(?:${Object.keys(texts).join("|")})$`);
    onResolve({ filter }, ({ path }) => ({ path, namespace: "stand-in" }));
    onLoad({ filter, namespace: "stand-in" }, ({ path }) => ({ contents: texts[path] }));
  },
});

/** Most programs never mask a text that could hold a token, so secretlint's rules are a file of their own. */
const deferredRules = standIns({
  [SECRETLINT]: 'module.exports = { get rules() { return require("secret-rules").loadSecretRules(); } };',
  // In an ES bundle, only an ES module can import from outside.
  "secret-rules": 'export { loadSecretRules } from "#secretlint";',
});

/** The text of a module with the members of one of Node's. Those that nobody imports are left out of the bundle. */
function membersOf(name) {
  const keys = Object.keys(process.getBuiltinModule(name));
  return `const all = process.getBuiltinModule("${name}"), member = (key) => all[key]; export default all;
    ${keys.map((key) => `export const ${key} = /* @__PURE__ */ member("${key}");`).join("")}`;
}

/** An `import` of one of these also loads all that it would otherwise load on demand. */
const builtins = standIns(
  Object.fromEntries(
    ["crypto", "fs", "path", "util", "zlib"].map((name) => [`node:${name}`, membersOf(`node:${name}`)]),
  ),
);

/**
 * esbuild makes a chunk for each set of entry points that share code, which cuts the core into twenty files. Whoever
 * opens a ledger loads the whole core, so all but the main entry point, and each module that is loaded on demand, are
 * made to import it.
 */
function coreInOneChunk({ outputs }) {
  const starts = new Set(Object.values(outputs).map(({ entryPoint }) => entryPoint));
  starts.delete("src/index.ts");
  const parts = ["src/index.ts", "src/core/ledger/open-on.ts"];
  const core = parts.map((path) => `\nimport ${JSON.stringify(resolve(path))};`).join("");
  return {
    name: "core",
    setup: ({ onLoad }) =>
      onLoad({ filter: /\.ts$/ }, ({ path }) => {
        if (!starts.has(relative(".", path).replaceAll("\\", "/"))) return undefined;
        return { contents: readFileSync(path, "utf8") + core, loader: "ts" };
      }),
  };
}

rmSync("dist/chunks", { recursive: true, force: true });
const trial = await build({ ...options, write: false });
const { metafile } = await build({ ...options, plugins: [deferredRules, builtins, coreInOneChunk(trial.metafile)] });
const rules = await build({
  stdin: { contents: `exports.loadSecretRules = () => require("${SECRETLINT}").rules;`, resolveDir: "." },
  outfile: "dist/chunks/secretlint.cjs",
  ...{ bundle: true, format: "cjs", platform: "node", minify: true, metafile: true },
  // A user's ES bundle has no `require`.
  plugins: [builtins],
});
writeFileSync("dist/chunks/LICENSES.txt", licencesOf({ inputs: { ...metafile.inputs, ...rules.metafile.inputs } }));
completeDeclarations(
  entries.map((entry) => entry.types),
  options.external,
);
