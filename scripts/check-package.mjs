// Installs the package as users do, from its tarball and from a git URL, into projects outside the checkout.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { existsSync, mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { pathToFileURL } from "node:url";

const root = resolve(import.meta.dirname, "..");
const scratch = mkdtempSync(join(tmpdir(), "reliance-package-"));
const tool = (name) => join(root, "node_modules", ".bin", name);
const env = { ...process.env, npm_config_better_sqlite3_local_prebuilds: scratch };
const run = (cwd, command, ...args) =>
  execFileSync(command, args, { cwd, env, encoding: "utf8", stdio: ["ignore", "pipe", "inherit"] });

const AGENT = `
import { open, RelianceError, renderSlice } from "reliance-graph";
import { parseTranscript } from "reliance-graph/extract";
import * as evaluation from "reliance-graph/eval";

const ledger = await open(".reliance/ledger.db");
await ledger.record({ id: "region", kind: "instruction", text: "Ship to the EU only." });
await ledger.record({ id: "config", kind: "observation", probe: { type: "tree", globs: ["*.json"] } });
const plan = await ledger.derive("rollout", async (use) => ({ regions: use("region").text.length }));
const sent: number = await ledger.effect({ id: "mail", reliesOn: [plan], input: plan.data, run: ({ input }) => input.regions });
const refusal = await open("postgres://127.0.0.1/none").catch((error: unknown) => error);
if (!(refusal instanceof RelianceError) || !refusal.message.includes("npm install pg")) throw refusal;
console.log(sent, renderSlice(ledger.slice()), parseTranscript.name, Object.keys(evaluation));
await ledger.close();
`;

const A2A = `
import { EXTENSION, sendTask, taskExecutor } from "reliance-graph/a2a";

const executor = taskExecutor(({ ledger, prompt }) => prompt + ledger.seq, { location: "tasks.db" });
console.log(EXTENSION.uri, sendTask.name, Object.keys(executor));
`;

/** Offers the binary that is built already as a prebuilt one, which saves minutes where none can be downloaded. */
function shareBinary() {
  const folder = join(root, "node_modules", "better-sqlite3");
  const binary = join("build", "Release", "better_sqlite3.node");
  const { version } = JSON.parse(readFileSync(join(folder, "package.json"), "utf8"));
  const name = `better-sqlite3-v${version}-node-v${process.versions.modules}-${process.platform}-${process.arch}.tar.gz`;
  if (existsSync(join(folder, binary))) run(folder, "tar", "czf", join(scratch, name), binary);
}

function useFrom(name, source) {
  const project = join(scratch, name);
  const reliance = (...args) => run(project, join(project, "node_modules", ".bin", "reliance"), ...args);
  mkdirSync(project);
  writeFileSync(join(project, "package.json"), JSON.stringify({ private: true, type: "module" }));
  writeFileSync(join(project, "agent.ts"), AGENT);
  run(project, "npm", "install", "--loglevel=error", "--no-audit", "--no-fund", source, "@types/node@20");
  run(project, tool("tsc"), "--strict", "--module", "nodenext", "--target", "es2022", "--types", "node", "agent.ts");
  assert.match(run(project, process.execPath, "agent.js"), /^20 ## Rules/);
  assert.deepEqual(JSON.parse(reliance("revise", "region", "--text", "The US too.", "--json")).reopened, ["rollout"]);
  assert.match(reliance("demo"), /reopened/i);
  reliance("report", "--out", "report.html");
  assert.match(readFileSync(join(project, "report.html"), "utf8"), /The US too/);
  console.log(`Installed from the ${name}, and used.`);
}

/** The A2A SDK is not installed for those who lack it, and no version of it stands in the way of an install. */
function useWithA2a(name) {
  const project = join(scratch, name);
  const install = (sdk) => run(project, "npm", "install", "--loglevel=error", "--no-audit", "--no-fund", sdk);
  assert.ok(!existsSync(join(project, "node_modules", "@a2a-js")));
  install("@a2a-js/sdk@0.3");
  install("@a2a-js/sdk@1");
  writeFileSync(join(project, "peer.ts"), A2A);
  run(project, tool("tsc"), "--strict", "--module", "nodenext", "--target", "es2022", "--types", "node", "peer.ts");
  assert.match(run(project, process.execPath, "peer.js"), /^urn:reliance-graph:.* sendTask .*execute/);
  console.log("Used with the A2A SDK.");
}

try {
  shareBinary();
  const [{ filename }] = JSON.parse(
    run(root, "npm", "pack", "--json", "--ignore-scripts", "--pack-destination", scratch),
  );
  const tarball = join(scratch, filename);
  console.log(run(root, tool("publint"), "--strict", tarball));
  console.log(
    run(root, tool("attw"), tarball, "--profile", "esm-only", "--format", "ascii")
      .split("\n")
      .find((line) => /problems/.test(line)) ?? "",
  );
  useFrom("tarball", tarball);
  useWithA2a("tarball");
  useFrom("repository", `git+${pathToFileURL(root)}`);
} finally {
  rmSync(scratch, { recursive: true, force: true });
}
