import { spawnSync } from "node:child_process";
import { cpSync, mkdirSync, readFileSync, symlinkSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import { pathToFileURL } from "node:url";
import { SpanStatusCode, trace } from "@opentelemetry/api";
import { InMemorySpanExporter, NodeTracerProvider, SimpleSpanProcessor } from "@opentelemetry/sdk-trace-node";
import { beforeEach, expect, test } from "vitest";
import { cli } from "../support/cli.js";
import { given, scratch } from "../support/given.js";

const exporter = new InMemorySpanExporter();
new NodeTracerProvider({ spanProcessors: [new SimpleSpanProcessor(exporter)] }).register();
beforeEach(() => exporter.reset());

const spans = (name) => exporter.getFinishedSpans().filter((span) => !name || span.name === `reliance.${name}`);
const said = (name, ...keys) =>
  spans(name).map(({ attributes }) => keys.map((key) => attributes[`reliance.${key}`] ?? attributes[key]));

test("a step says whether it ran, and why", async () => {
  const ledger = await given({ doc: [] });
  const step = (options) => ledger.derive("sum", (use) => use("doc").text, options);
  await step();
  await step();
  await ledger.revise("doc", { text: "new" });
  await step();
  await step({ inputs: 1 });
  await step({ inputs: 1, again: true });
  expect(said("step", "id", "outcome", "why", "because")).toEqual([
    ["sum", "ran", "new", undefined],
    ["sum", "reused", undefined, undefined],
    ["sum", "ran", "reopened", ["doc"]],
    ["sum", "ran", "inputs", undefined],
    ["sum", "ran", "again", undefined],
  ]);
});

test("spans nest in the user's, and the user's in them, however the steps interleave", async () => {
  const ledger = await given();
  const tracer = trace.getTracer("app");
  const request = (name) =>
    tracer.startActiveSpan(name, async (span) => {
      await ledger.derive(`${name} step`, () =>
        ledger.effect({ id: `${name} effect`, run: () => tracer.startSpan(`${name} call`).end() }),
      );
      span.end();
    });
  await Promise.all([request("a"), request("b")]);
  const nameOf = (span) => span?.attributes["reliance.id"] ?? span?.name;
  const parentOf = (span) => spans().find((other) => other.spanContext().spanId === span.parentSpanContext?.spanId);
  const parents = Object.fromEntries(spans().map((span) => [nameOf(span), nameOf(parentOf(span))]));
  for (const n of ["a", "b"])
    expect(parents).toMatchObject({ [`${n} call`]: `${n} effect`, [`${n} effect`]: `${n} step`, [`${n} step`]: n });
});

test("an effect says whether it ran, and what is known of it afterwards", async () => {
  const ledger = await given({ plan: [] });
  const send = (fields) => ledger.effect({ reliesOn: ["plan"], run: () => 1, ...fields }).catch(() => {});
  await send({ id: "mail", run: () => Promise.reject(new TypeError()) });
  await send({ id: "mail", reconcile: () => ({ done: true }) });
  await send({ id: "mail" });
  await send({ series: "page", input: 1 });
  expect(spans("change")).toEqual([]);
  await ledger.retract("plan");
  await send({ id: "other" });
  expect(said("effect", "id", "outcome", "phase", "error.type")).toEqual([
    ["mail", "ran", "in-doubt", "TypeError"],
    ["mail", "recovered", "done", undefined],
    ["mail", "reused", "done", undefined],
    ["page#1", "ran", "done", undefined],
    ["other", "refused", undefined, "unsupported"],
  ]);
});

test("a correction says how much it reopened, and a repair how much it mended", async () => {
  const ledger = await given({ a: [], b: [["a"]], c: [["b"]], d: [["a"]], mail: { kind: "effect", reliesOn: ["a"] } });
  await ledger.revise("a", { text: "new" });
  expect(said("change", "changed_ids", "reopened", "stale")).toEqual([[["a"], 3, 1]]);
  await ledger.repair(({ id }) => id === "b" && ledger.reaffirm(id));
  expect(said("repair", "repaired", "failed", "left")).toEqual([[1, 0, 1]]);
});

test.each([
  [undefined, 3, 0],
  ["content", 3, 5],
  [false, 0, 0],
])("with tracing set to %s, there are %i spans, and %i pieces of content", async (tracing, count, pieces) => {
  const ledger = await given({}, { tracing });
  await ledger.derive("step", () => "SECRET", { inputs: "SECRET", text: "SECRET" });
  await ledger.effect({ id: "mail", input: "SECRET", run: () => "SECRET" });
  await expect(ledger.derive("bad", () => Promise.reject(new Error("SECRET")))).rejects.toThrow("SECRET");
  const all = JSON.stringify(spans().map(({ name, attributes, status, events }) => [name, attributes, status, events]));
  expect([spans().length, all.split("SECRET").length - 1]).toEqual([count, pieces]);
  expect(spans().at(-1)?.status.code).toBe(count > 0 ? SpanStatusCode.ERROR : undefined);
});

/** Registers a provider that prints each span, as a user's `--import` would. */
function setup(shell) {
  const sdk = JSON.stringify(resolve("node_modules/@opentelemetry/sdk-trace-node"));
  const script = `const { NodeTracerProvider, SimpleSpanProcessor } = require(${sdk});
    const print = (spans, done) => done({ code: 0 }, console.error(spans[0].name, spans[0].attributes["reliance.outcome"]));
    new NodeTracerProvider({ spanProcessors: [new SimpleSpanProcessor({ export: print })] }).register();`;
  return { NODE_OPTIONS: `--import ${pathToFileURL(shell.file("otel.cjs", script))}` };
}
const EFFECT = ["run", "--id", "mail", "--", "true"];

test("the command traces too, unless it is told not to", () => {
  const shell = cli();
  const env = setup(shell);
  expect(shell.run(EFFECT, { env }).stderr).toContain("reliance.effect ran");
  expect(shell.run(EFFECT, { env: { ...env, RELIANCE_TRACING: "off" } }).stderr).not.toContain("reliance.effect");
});

test("without the peer, the command and the library work and make no span, even with a provider registered", () => {
  const [shell, home] = [cli(), scratch()];
  for (const path of ["dist", "loaders", "package.json"]) cpSync(path, join(home, path), { recursive: true });
  const { dependencies, optionalDependencies } = JSON.parse(readFileSync("package.json", "utf8"));
  for (const name of Object.keys({ ...dependencies, ...optionalDependencies })) {
    mkdirSync(dirname(join(home, "node_modules", name)), { recursive: true });
    symlinkSync(resolve("node_modules", name), join(home, "node_modules", name));
  }
  const script = `import { open } from "${pathToFileURL(join(home, "dist/index.js"))}"; await (await open(":memory:")).derive("a", () => 1);`;
  for (const args of [[join(home, "dist/bin/reliance.js"), ...EFFECT], [shell.file("use.mjs", script)]]) {
    const env = { PATH: process.env.PATH, ...setup(shell) };
    const { status, stderr } = spawnSync(process.execPath, args, { cwd: shell.folder, env, encoding: "utf8" });
    expect([status, stderr]).toEqual([0, expect.not.stringMatching(/reliance\.(step|effect)/)]);
  }
});

test("spans hold whole characters", async () => {
  const ledger = await given({}, { tracing: "content" });
  await ledger.derive("note", () => "🙂".repeat(2100));
  await expect(ledger.derive("bad", () => Promise.reject(new Error("🙂".slice(0, 1))))).rejects.toThrow();
  expect(said("step", "result")[0]).toEqual([`"${"🙂".repeat(1999)}`]);
  expect(spans("step")[1].status.message).toBe("\ufffd");
});
