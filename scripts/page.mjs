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
// These two come inside cytoscape-dagre, which ships without their notice.
appendFileSync(
  `${outdir}/main.js`,
  "/*! dagre and graphlib: Copyright (c) Chris Pettitt, under the MIT terms above. */\n",
);
