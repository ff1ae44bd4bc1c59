// Bundles the inspector's page, with the licence of each library that goes into it.
import { appendFileSync, readdirSync, readFileSync } from "node:fs";
import { build } from "esbuild";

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

const folders = new Set(Object.keys(metafile.inputs).flatMap((path) => path.match(/^.*node_modules\/[^/]+/) ?? []));
for (const folder of folders) {
  const file = readdirSync(folder).find((name) => /^licen[cs]e/i.test(name));
  // Browsers turn CRLF into LF before they hash a script for its policy.
  const licence = readFileSync(`${folder}/${file}`, "utf8").replaceAll("\r", "");
  appendFileSync(`${outdir}/main.js`, `/*! ${folder.split("/").at(-1)}\n\n${licence}*/\n`);
}
// These two come inside cytoscape-dagre, which ships without their notice.
appendFileSync(
  `${outdir}/main.js`,
  "/*! dagre and graphlib: Copyright (c) Chris Pettitt, under the MIT terms above. */\n",
);
