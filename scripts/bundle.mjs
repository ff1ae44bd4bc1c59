// Bundles the command line, which halves its start-up, and lets its own libraries stay out of users' installs.
import { chmodSync, rmSync } from "node:fs";
import { build } from "esbuild";

rmSync("dist/bin", { recursive: true, force: true });
await build({
  entryPoints: ["src/bin/reliance.ts"],
  outdir: "dist/bin",
  bundle: true,
  splitting: true,
  minify: true,
  format: "esm",
  platform: "node",
  target: "node20",
  external: ["better-sqlite3", "pg", "globby"],
  legalComments: "eof",
  // Bundled CommonJS packages still call `require` for Node's own modules.
  banner: { js: 'import{createRequire as requireFrom}from"node:module";const require=requireFrom(import.meta.url);' },
});
chmodSync("dist/bin/reliance.js", 0o755);
