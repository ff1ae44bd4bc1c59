// Installs the package as users do, with npm and pnpm, from its tarball and from git, into projects outside the checkout.
//   npm run check-package                        from the tarball, on this Node
//   npm run check-package -- --full              also from git, and on Node 22 and 24 from conda-forge, npm 12 and pnpm 10
//   npm run check-package -- --full "Node 24"    only the cases whose names hold one of these texts
import assert from "node:assert/strict";
import { execFileSync, spawnSync } from "node:child_process";
import { existsSync, mkdtempSync, readdirSync, readFileSync, rmSync, statSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { delimiter, join, resolve } from "node:path";
import { pathToFileURL } from "node:url";
import { parseArgs } from "node:util";

const { values, positionals } = parseArgs({ options: { full: { type: "boolean" } }, allowPositionals: true });
const root = resolve(import.meta.dirname, "..");
const scratch = mkdtempSync(join(tmpdir(), "reliance-package-"));
const tool = (name) => join(root, "node_modules", ".bin", name);
const { version } = JSON.parse(readFileSync(join(root, "package.json"), "utf8"));
const TARBALL = join(scratch, `reliance-graph-${version}.tgz`);
const GIT = `git+${pathToFileURL(root)}`;
const THIS_NODE = Number.parseInt(process.versions.node, 10);
const TSC = ["--strict", "--module", "nodenext", "--target", "es2022", "--types", "node"];
const NODE_TYPES = ["--typeRoots", join(root, "node_modules", "@types")];

const ENV = {
  // What `npm run` adds would tie every install to this checkout and this npm.
  ...Object.fromEntries(
    Object.entries(process.env).filter(([name]) => !/^npm_(?!config_(registry|nodedir)$)/.test(name)),
  ),
  npm_config_better_sqlite3_local_prebuilds: scratch,
  npm_config_loglevel: "error",
  npm_config_prefer_offline: "true",
  npm_config_audit: "false",
  XDG_CACHE_HOME: join(scratch, "caches"),
  PNPM_HOME: join(scratch, "pnpm"),
};

const AGENT = `
import { open, RelianceError, renderSlice } from "reliance-graph";
import { parseTranscript } from "reliance-graph/extract";
import * as evaluation from "reliance-graph/eval";

const ledger = await open(".reliance/ledger.db");
await ledger.record({ id: "region", kind: "instruction", text: "Ship to the EU only." });
// @ts-expect-error The commands' types come from declarations that the package carries, and must not decay to any.
await ledger.record({ id: "typo", kind: "instruktion" }).catch(() => {});
await ledger.revise("region", (draft) => void draft.text.length);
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

const BUNDLED = `
import { open, RelianceError } from "reliance-graph";

// Only secretlint knows this token, and its rules are loaded on demand.
if (new RelianceError("invalid", "npm_" + "a1B2".repeat(9)).message !== "[masked]") process.exit(1);
open(".reliance/ledger.db").then((ledger) => console.log(ledger.toGraph().getNodeAttribute("region", "text")));
`;

/** Runs commands in a folder, with `bins` first on the path. */
function shellIn(folder, bins = []) {
  const env = { ...ENV, PATH: [...bins, ENV.PATH].join(delimiter) };
  const attempt = (command, ...args) => spawnSync(command, args, { cwd: folder, env, encoding: "utf8" });
  function run(...words) {
    const { status, stdout, stderr, error } = attempt(...words);
    assert.equal(status, 0, `${words.join(" ")}\n${error ?? stdout + stderr}`);
    return stdout;
  }
  return { folder, attempt, run, write: (name, text) => writeFileSync(join(folder, name), text) };
}

const checkout = shellIn(root);

/** The folder with the commands of a Node or a package manager, which is fetched when it is first wanted. */
function binOf(name, major) {
  const prefix = join(scratch, `${name}-${major}`);
  if (name === "node") {
    if (!existsSync(prefix))
      execFileSync("micromamba", ["create", "-qy", "-p", prefix, "-c", "conda-forge", `nodejs=${major}`]);
    return join(prefix, "bin");
  }
  if (!existsSync(prefix)) checkout.run("npm", "install", "--prefix", prefix, `${name}@${major}`);
  return join(prefix, "node_modules", ".bin");
}

function newProject(tools) {
  const others = Object.entries(tools).filter(([name, major]) => name !== "node" || major !== THIS_NODE);
  const bins = others.map(([name, major]) => binOf(name, major)).reverse();
  const project = shellIn(mkdtempSync(join(scratch, "project-")), bins);
  project.write("package.json", JSON.stringify({ private: true, type: "module" }));
  return { ...project, node: tools.node, bin: join(project.folder, "node_modules", ".bin", "reliance") };
}

/** Offers the binary that is built already as a prebuilt one, which saves minutes where none can be downloaded. */
function shareBinary() {
  const folder = join(root, "node_modules", "better-sqlite3");
  const binary = join("build", "Release", "better_sqlite3.node");
  if (!existsSync(join(folder, binary))) return;
  const { version } = JSON.parse(readFileSync(join(folder, "package.json"), "utf8"));
  const name = `better-sqlite3-v${version}-node-v${process.versions.modules}-${process.platform}-${process.arch}.tar.gz`;
  shellIn(folder).run("tar", "czf", join(scratch, name), binary);
}

function installedFiles({ folder }) {
  const installed = join(folder, "node_modules", "reliance-graph");
  return readdirSync(installed, { recursive: true }).map((name) => [name, statSync(join(installed, name)).mtimeMs]);
}

/** The main job, through the library and the command. It must print no warning, and leave the install as it was. */
function use(project) {
  const { run, attempt, write, bin, folder } = project;
  const before = installedFiles(project);
  write("agent.ts", AGENT);
  shellIn(folder).run(tool("tsc"), ...TSC, ...NODE_TYPES, "agent.ts");
  assert.match(run("node", "agent.js"), /^20 ## Rules/);
  const { stdout, stderr } = attempt(bin, "revise", "region", "--text", "The US too.", "--json");
  assert.equal(stderr, "");
  assert.deepEqual(JSON.parse(stdout).reopened, ["rollout"]);
  assert.match(run(bin, "demo"), /reopened/i);
  run(bin, "report", "--out", "report.html");
  assert.match(readFileSync(join(folder, "report.html"), "utf8"), /The US too/);
  assert.deepEqual(installedFiles(project), before);
}

/** On Node 20, the command must name what is wrong with better-sqlite3, and the cure that it names must work. */
function cure({ node, attempt, run, bin }, cause, command) {
  if (node >= 22) return;
  const { status, stderr } = attempt(bin, "status", "--db", ":memory:");
  assert.equal(status, 1, stderr);
  assert.match(stderr, cause);
  assert.ok(stderr.includes(`"${command}"`), stderr);
  run(...command.split(" "));
}

/** Where Node has SQLite, the bundle runs with no package beside it. */
function bundle({ folder, node, run, write }) {
  write("bundled.js", BUNDLED);
  const out = node >= 22 ? mkdtempSync(join(scratch, "bundle-")) : folder;
  for (const [format, name] of Object.entries({ esm: "out.mjs", cjs: "out.cjs" })) {
    run(
      tool("esbuild"),
      "bundled.js",
      "--bundle",
      "--platform=node",
      `--format=${format}`,
      `--outfile=${join(out, name)}`,
    );
    assert.equal(run("node", join(out, name)), "The US too.\n");
  }
}

/** No peer is installed for those who lack it, and no version of one stands in the way of an install. */
function addPeers({ folder, run, write }) {
  assert.ok(!["@a2a-js", "ai", "pg", "zod"].some((name) => existsSync(join(folder, "node_modules", name))));
  run("npm", "install", "--package-lock-only", "@a2a-js/sdk@0.3", "ai@5", "pg@7", "@langchain/core@0.3");
  run("npm", "uninstall", "--package-lock-only", "pg", "@langchain/core");
  run("npm", "install", "@a2a-js/sdk@1", "ai@7");
  write("peer.ts", A2A);
  shellIn(folder).run(tool("tsc"), ...TSC, ...NODE_TYPES, "peer.ts");
  assert.match(run("node", "peer.js"), /^urn:reliance-graph:.* sendTask .*execute/);
  run("node", "--input-type=module", "--eval", 'import "reliance-graph/ai"');
}

const PNPM_CURE = [
  /better-sqlite3.* (is not installed|needs Node 22)/,
  "pnpm add --allow-build=better-sqlite3 better-sqlite3@12",
];

const WAYS = {
  "npm, tarball"(project) {
    project.run("npm", "install", TARBALL);
    use(project);
    bundle(project);
    addPeers(project);
  },
  "npm, tarball, no scripts"(project) {
    project.run("npm", "install", "--ignore-scripts", TARBALL);
    cure(project, /binary of better-sqlite3 .* is missing/, "npm rebuild better-sqlite3 --ignore-scripts=false");
    use(project);
  },
  "npm, git"(project) {
    project.run("npm", "install", "--allow-git=root", GIT);
    use(project);
  },
  "pnpm, tarball"(project) {
    project.run("pnpm", "add", TARBALL);
    cure(project, ...PNPM_CURE);
    use(project);
  },
  "pnpm, git"(project) {
    project.write("pnpm-workspace.yaml", `allowBuilds:\n  "reliance-graph@${GIT}": true\n`);
    project.run("pnpm", "add", GIT);
    cure(project, ...PNPM_CURE);
    use(project);
  },
};

const QUICK = [
  ["npm, tarball", { node: THIS_NODE }],
  ["npm, tarball, no scripts", { node: THIS_NODE }],
  ["pnpm, tarball", { node: THIS_NODE, pnpm: 12 }],
];
// An install from git fetches every development package and builds again, as `npm install` in a fresh checkout has.
const FULL = [
  ["npm, git", { node: THIS_NODE }],
  ["npm, tarball, no scripts", { node: 24 }],
  ["npm, tarball", { node: 24, npm: 12 }],
  ["npm, tarball", { node: 22 }],
  ["pnpm, tarball", { node: 24, pnpm: 12 }],
  ["pnpm, tarball", { node: THIS_NODE, pnpm: 10 }],
  ["npm, git", { node: 24, npm: 12 }],
  ["pnpm, git", { node: THIS_NODE, pnpm: 12 }],
];

function check(name, work) {
  if (positionals.length > 0 && !positionals.some((text) => name.includes(text))) return;
  const start = performance.now();
  try {
    work();
    console.log(`ok      ${name} (${Math.round((performance.now() - start) / 1000)} s)`);
  } catch (error) {
    console.log(`FAILED  ${name}\n${error.message}`);
    process.exitCode = 1;
  }
}

try {
  shareBinary();
  checkout.run("npm", "pack", "--ignore-scripts", "--pack-destination", scratch);
  check("publint", () => checkout.run(tool("publint"), "--strict", TARBALL));
  check("types", () => checkout.run(tool("attw"), TARBALL, "--profile", "esm-only"));
  for (const [way, tools] of values.full ? [...QUICK, ...FULL] : QUICK) {
    const versions = Object.entries(tools).map(([name, major]) => `${name.replace("node", "Node")} ${major}`);
    check(`${way}: ${versions.join(", ")}`, () => WAYS[way](newProject(tools)));
  }
} finally {
  rmSync(scratch, { recursive: true, force: true });
}
