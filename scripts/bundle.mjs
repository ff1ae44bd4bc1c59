// Bundles the command line, which starts it sooner, and lets its own libraries stay out of users' installs.
import { spawnSync } from "node:child_process";
import { chmodSync, rmSync } from "node:fs";
import { basename } from "node:path";
import { build } from "esbuild";

const BIN = "dist/bin/reliance.js";
const target = { platform: "node", target: "node20" };

rmSync("dist/bin", { recursive: true, force: true });
// One CommonJS script, since V8's code cache is not offered for modules. Code behind an `import()` still runs on demand.
const { metafile } = await build({
  ...target,
  entryPoints: { cli: "src/cli/program.ts", hook: "src/hooks/main.ts" },
  outdir: "dist/bin",
  entryNames: "[name]-[hash]",
  outExtension: { ".js": ".cjs" },
  bundle: true,
  minify: true,
  format: "cjs",
  external: ["better-sqlite3", "pg"],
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
  entryPoints: ["src/bin/reliance.ts"],
  outfile: BIN,
  define: { BUNDLES: JSON.stringify(Object.fromEntries(bundles)) },
});
chmodSync(BIN, 0o755);

// The first run fills the cache, so let it be a write.
spawnSync(process.execPath, [BIN, "record", "a", "--kind", "decision", "--text", "A", "--db", ":memory:"], {
  env: {},
});
spawnSync(process.execPath, [BIN, "hook", "--db", ":memory:"], {
  env: {},
  input: '{"hook_event_name":"SessionStart"}',
});
