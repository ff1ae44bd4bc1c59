import { createHash } from "node:crypto";
import { readFileSync } from "node:fs";
import type { Actor } from "../index.js";
import type { Packed } from "./report/format.js";

/** What the page starts from. It has an `actor` when it is served, and a `report` when it is a file. */
export interface Boot {
  readonly title: string;
  readonly actor?: Actor;
  readonly report?: Packed;
}

/** The same folder from this source file, from its build, and from the bundled command line. */
const ASSETS = new URL("../../dist/inspector/assets/", import.meta.url);

const hashOf = (source: string): string => `'sha256-${createHash("sha256").update(source).digest("base64")}'`;

/** The whole page as one document, and a policy that lets nothing else run or load. */
export function documentOf(boot: Boot): { html: string; policy: string } {
  const [script, style] = ["main.js", "main.css"].map((name) => readFileSync(new URL(name, ASSETS), "utf8"));
  const policy = [
    "default-src 'none'",
    `script-src ${hashOf(script)}`,
    `style-src ${hashOf(style)}`,
    "img-src data:",
    `connect-src ${boot.report ? "'none'" : "'self'"}`,
    "base-uri 'none'",
    "form-action 'none'",
  ].join("; ");
  const html = `<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="${policy}">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>Reliance</title>
<link rel="icon" href="data:,">
<style>${style}</style>
</head>
<body>
<noscript>The inspector needs JavaScript.</noscript>
<div id="app"></div>
<script id="boot" type="application/json">${JSON.stringify(boot).replaceAll("<", "\\u003c")}</script>
<script>${script}</script>
</body>
</html>
`;
  return { html, policy };
}
