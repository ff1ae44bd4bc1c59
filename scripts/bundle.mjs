// Bundles the command line, which starts it sooner, and lets its own libraries stay out of users' installs.
import { chmodSync, mkdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { basename, resolve } from "node:path";
import { build } from "esbuild";

const BIN = "dist/bin/reliance.js";
// CommonJS throughout: V8's code cache is not offered for modules, and Node's loader for them takes 5 ms to start.
const target = { platform: "node", target: "node20", format: "cjs" };

/** Packages that most runs do not use, with what is imported from each. One is loaded when that is first read. */
const ON_DEMAND = {
  "@secretlint/secretlint-rule-preset-recommend": ["rules"],
  graphology: ["MultiDirectedGraph"],
  "jsonc-parser": ["applyEdits", "findNodeAtLocation", "modify", "parse", "parseTree", "printParseErrorCode"],
  marked: ["Lexer"],
  unbash: ["forEachChild", "parse"],
};

const onDemand = {
  name: "on-demand",
  setup(bundler) {
    const filter = new RegExp(`^(?:${Object.keys(ON_DEMAND).join("|")})$`);
    bundler.onResolve({ filter }, ({ path, namespace }) => (namespace === "file" ? { path, namespace: "lazy" } : null));
    bundler.onLoad({ filter, namespace: "lazy" }, ({ path }) => {
      const getters = ON_DEMAND[path].map((name) => `get ${name}() { return loaded().${name} }`);
      // Each `require` of a bundled module copies all its exports, so the first copy is kept.
      const loader = `let all; const loaded = () => (all ??= require("${path}"));`;
      return { contents: `${loader} module.exports = { ${getters} }`, resolveDir: "." };
    });
  },
};

/** Leaves out each module of ours whose exports go unused, with all that it imports. */
const onlyWhatIsUsed = {
  name: "only-what-is-used",
  setup: (bundler) =>
    bundler.onResolve({ filter: /^\..*\.js$/ }, ({ path, importer, resolveDir }) =>
      importer.endsWith(".ts") ? { path: resolve(resolveDir, path.replace(/js$/, "ts")), sideEffects: false } : null,
    ),
};

/** Makes one script, in which code behind an `import()` still runs on demand, and gives its file's name. */
async function bundle(name, entry, ...plugins) {
  const { metafile } = await build({
    ...target,
    entryPoints: { [name]: entry },
    outdir: "dist/bin",
    entryNames: "[name]-[hash]",
    outExtension: { ".js": ".cjs" },
    bundle: true,
    minify: true,
    plugins: [onDemand, ...plugins],
    external: ["pg"],
    alias: {
      // No verb reads a closure, so the parser stays out.
      "#parser": "./loaders/on-demand.js",
      // Its main file is UMD, whose imports a bundler cannot see.
      "jsonc-parser": "jsonc-parser/lib/esm/main.js",
    },
    supported: { "dynamic-import": false },
    define: { "import.meta": "importMeta" },
    banner: { js: '(function (module, require, importMeta) { "use strict";' },
    footer: { js: "})" },
    legalComments: "eof",
    metafile: true,
  });
  const [file] = Object.keys(metafile.outputs);
  // esbuild escapes all but patterns and comments. The launcher reads ASCII in half the time that it decodes UTF-8.
  const escaped = (character) => `\\u${character.charCodeAt(0).toString(16).padStart(4, "0")}`;
  writeFileSync(file, readFileSync(file, "utf8").replace(/[\u0080-\uffff]/g, escaped));
  return [name, basename(file)];
}

rmSync("dist/bin", { recursive: true, force: true });
const bundles = await Promise.all([
  bundle("cli", "src/cli/program.ts"),
  bundle("hook", "src/coding/hooks/run.ts"),
  bundle("shortcut", "src/coding/hooks/main.ts", onlyWhatIsUsed),
]);
await build({
  ...target,
  entryPoints: ["src/cli/launcher.ts"],
  outfile: BIN,
  define: { BUNDLES: JSON.stringify(Object.fromEntries(bundles)) },
});
chmodSync(BIN, 0o755);
writeFileSync("dist/bin/package.json", '{ "type": "commonjs" }\n');

// The launcher keeps V8's caches here, where there is such a folder. They fit one build of Node, so none is packed.
mkdirSync("dist/bin/caches");
writeFileSync("dist/bin/caches/.npmignore", "*\n");
