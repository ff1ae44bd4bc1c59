import { spawnSync } from "node:child_process";
import { mkdirSync, readFileSync, symlinkSync, writeFileSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import { pathToFileURL } from "node:url";
import { buildSync } from "esbuild";
import { describe, expect, test } from "vitest";
import { scratch } from "../support/given.js";

const FILES = {
  // A client whose state differs on each run, as a real one's does.
  "node_modules/vendor/index.js": `
    export class Client { session = Math.random(); send(text) { return this.session < 2 ? text : ""; } }`,
  "node_modules/vendor/package.json": '{ "type": "module", "main": "index.js" }',
  "settings.ts": `
    export const PROMPT: string = "Sum up";
    export const settings = { model: "small", colour: "red" };
    export enum Tone { Plain = "plain" }`,
  "texts/ending.md": "",
  "texts/mark.md": "",
  "helpers.ts": `
    import fs from "node:fs";
    import { join } from "node:path";
    import { Client } from "vendor";
    import { settings } from "./settings.js";
    const client = new Client();
    export let calls = 0;
    export class Writer {
      constructor(private readonly mark: string) {}
      sign(text: string): string { const add = (end: string) => text + end; return add(this.mark + fs.readFileSync(["texts", "mark.md"].join("/"))); }
    }
    let ending: string | undefined;
    const endingIn = (folder: string) => (ending ??= fs.readFileSync(join(folder, "ending.md"), "utf8"));
    export function ask(prompt: string, text: string): string {
      calls++; // counted
      return client.send(\`\${settings.model}: \${prompt} \${text.trim()}\${endingIn("texts")}\`);
    }`,
  "job.ts": `
    import { open } from "reliance-graph";
    import { ask, calls, Writer } from "./helpers.js";
    import { PROMPT, Tone } from "./settings.js";
    const docs: Record<string, string> = { a: "Sales rose.", b: "Costs fell." };
    const writer = new Writer("!");
    async function main() {
      const ledger = await open("job.db", { synchronous: "off" });
      const ran: string[] = [];
      const summaries = [];
      for (const id in docs) summaries.push(await ledger.derive(id, () => { ran.push(id); return ask(PROMPT, docs[id]); }));
      const report = await ledger.derive("report", () => {
        ran.push("report");
        return writer.sign(Tone.Plain + summaries.map(({ data }) => data).join());
      });
      await ledger.complete();
      console.log(JSON.stringify({ ran, calls, changed: summaries[0].changed, report: report.data }));
      await ledger.close();
    }
    main();`,
};

const TSX = ["--import", pathToFileURL(resolve("node_modules/tsx/dist/loader.mjs")).href];
const bundled = (options) => (cwd) => {
  const outfile = join(cwd, `out/job.${options.format === "esm" ? "mjs" : "cjs"}`);
  buildSync({
    absWorkingDir: cwd,
    entryPoints: ["job.ts"],
    outfile,
    bundle: true,
    platform: "node",
    logLevel: "error",
    ...options,
  });
  return [outfile];
};

function project(type) {
  const cwd = scratch();
  for (const [path, text] of Object.entries({ ...FILES, "package.json": JSON.stringify({ type }) })) {
    mkdirSync(dirname(join(cwd, path)), { recursive: true });
    writeFileSync(join(cwd, path), text);
  }
  symlinkSync(resolve("."), join(cwd, "node_modules/reliance-graph"));
  symlinkSync(resolve("node_modules/better-sqlite3"), join(cwd, "node_modules/better-sqlite3"));
  const edit = (path, from, to) => {
    const text = readFileSync(join(cwd, path), "utf8");
    expect(text).toContain(from);
    writeFileSync(join(cwd, path), text.replace(from, to));
  };
  return { cwd, edit };
}

describe("a script in TypeScript runs only what an edit touches", () => {
  test.each([
    ["through tsx, as a module", "module", () => [...TSX, "job.ts"], "PROMPT"],
    ["through tsx, as CommonJS", "commonjs", () => [...TSX, "job.ts"], "PROMPT"],
    ["from a bundle", "module", bundled({ format: "esm" }), "PROMPT"],
    ["from a minified bundle with a source map", "module", bundled({ format: "cjs", minify: true, sourcemap: true })],
  ])("%s", (_, type, prepare, name = expect.any(String)) => {
    const { cwd, edit } = project(type);
    const run = () => {
      const { stdout, stderr } = spawnSync(process.execPath, prepare(cwd), { cwd, encoding: "utf8" });
      expect(stderr).toBe("");
      return JSON.parse(stdout);
    };
    const ALL = ["a", "b", "report"];
    expect(run().ran).toEqual(ALL);

    edit("helpers.ts", "// counted", "/* another comment */");
    edit("settings.ts", '"red"', '"blue"');
    // This makes a bundler give out other names.
    edit(
      "job.ts",
      "const docs",
      "const client = [process.pid], settings = client.concat(client); settings.pop(); const docs",
    );
    expect(run().ran).toEqual([]);

    edit("job.ts", "Costs fell", "Costs rose");
    expect(run().ran).toEqual(["b", "report"]);
    edit("settings.ts", "Sum up", "Shorten");
    expect(run()).toMatchObject({ ran: ALL, changed: [name] });
    edit("settings.ts", "small", "large");
    edit("helpers.ts", "text + end", "end + text");
    expect(run()).toMatchObject({ ran: ALL, report: "!plainlarge: Shorten Sales rose.,large: Shorten Costs rose." });
    edit("helpers.ts", "end + text", "text + end + end");
    expect(run().ran).toEqual(["report"]);
    edit("texts/mark.md", "", "!");
    expect(run().ran).toEqual(["report"]);
    edit("texts/ending.md", "", "?");
    expect(run()).toMatchObject({ ran: ALL, changed: ["readFileSync(…)"] });
  });
});

test("where the runtime cannot show closures, a step that has some is refused unless it is given inputs", () => {
  const { cwd } = project("module");
  const script = `
    import inspector from "node:inspector";
    import { open } from "reliance-graph";
    // As on Bun and Deno, which answer later.
    inspector.Session.prototype.post = (method, parameters, done) => setImmediate(done, null, {});
    const [ledger, PROMPT] = [await open(":memory:"), "Sum up"];
    const steps = [[() => Math.max(1, process.env.N)], [() => PROMPT, { inputs: PROMPT }], [() => PROMPT]];
    for (const [at, step] of steps.entries()) console.log(await ledger.derive("s" + at, ...step).then(({ data }) => data, String));
    process.env.N = 3;
    console.log((await ledger.derive("s0", ...steps[0])).data);`;
  const { stdout } = spawnSync(process.execPath, ["--input-type=module", "-e", script], {
    cwd,
    env: { N: "2" },
    encoding: "utf8",
  });
  expect(stdout).toMatch(/^2\nSum up\n.*closes over "PROMPT", and this runtime cannot show closures.*`inputs`.*\n3\n$/);
});

test("what a framework does to its own objects reruns nothing, and an edit to their words reruns all that has them", () => {
  const db = join(scratch(), "ledger.db");
  const run = (word) => JSON.parse(spawnSync(process.execPath, ["test/work/frameworks.mjs", db, word]).stdout);
  const all = run("one");
  expect([all.length, run("one"), run("two")]).toEqual([18, [], all]);
});
