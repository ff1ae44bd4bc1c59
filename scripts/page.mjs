// Bundles the inspector's page, with the licence of each library that goes into it.
import { appendFileSync } from "node:fs";
import { build } from "esbuild";
import { licencesOf } from "./licences.mjs";

const outdir = "dist/inspector/assets";
const { metafile } = await build({
  entryPoints: ["src/inspector/page/main.tsx", "src/inspector/page/styles/main.css"],
  entryNames: "[name]",
  outdir,
  bundle: true,
  minify: true,
  target: ["chrome123", "firefox120", "safari17.5"],
  legalComments: "eof",
  metafile: true,
});

appendFileSync(`${outdir}/main.js`, licencesOf(metafile));
