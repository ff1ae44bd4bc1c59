// Bundles the command line, which starts it sooner, and lets its own libraries stay out of users' installs.
import { chmodSync, mkdirSync, rmSync, writeFileSync } from "node:fs";
import { basename, resolve } from "node:path";
import { build } from "esbuild";

const BIN = "dist/bin/reliance.js";
const target = { platform: "node", target: "node20" };

/** No module of ours does anything by being loaded, so one whose exports go unused stays out, with all that it imports. */
const onlyWhatIsUsed = {
  name: "only-what-is-used",
  setup: (bundler) =>
    bundler.onResolve({ filter: /^\..*\.js$/ }, ({ path, importer, resolveDir }) =>
      importer.endsWith(".ts")
        ? { path: resolve(resolveDir, path.replace(/js$/, "ts")), sideEffects: false }
        : undefined,
    ),
};

rmSync("dist/bin", { recursive: true, force: true });
// One CommonJS script, since V8's code cache is not offered for modules. Code behind an `import()` still runs on demand.
const { metafile } = await build({
  ...target,
  entryPoints: { cli: "src/cli/program.ts", hook: "src/coding/hooks/run.ts", shortcut: "src/coding/hooks/main.ts" },
  outdir: "dist/bin",
  entryNames: "[name]-[hash]",
  outExtension: { ".js": ".cjs" },
  bundle: true,
  minify: !process.env.NOMIN,
  plugins: [onlyWhatIsUsed],
  format: "cjs",
  external: ["pg"],
  alias: {
    // No verb reads a closure, so the parser stays out.
    "#parser": "./loaders/parser-on-demand.js",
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
const bundles = Object.keys(metafile.outputs).map((path) => [basename(path).split("-")[0], basename(path)]);
await build({
  ...target,
  entryPoints: ["src/cli/launcher.ts"],
  outfile: BIN,
  define: { BUNDLES: JSON.stringify(Object.fromEntries(bundles)) },
});
chmodSync(BIN, 0o755);

// The launcher keeps V8's caches here, where there is such a folder. They fit one build of Node, so none is packed.
mkdirSync("dist/bin/caches");
writeFileSync("dist/bin/caches/.npmignore", "*\n");
