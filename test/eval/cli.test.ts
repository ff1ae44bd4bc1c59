import { execFile } from "node:child_process";
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { expect, test } from "vitest";
import { scratch } from "../support/given.js";
import { modelServer, reopensAll } from "./server.js";

const BIN = fileURLToPath(new URL("../../dist/bin/reliance.js", import.meta.url));

const reliance = (cwd, args) =>
  new Promise((resolve) => {
    execFile(process.execPath, [BIN, "eval", ...args.split(" ")], { cwd, env: {} }, (error, stdout, stderr) =>
      resolve({ code: error?.code ?? 0, stdout, stderr }),
    );
  });

test("--json prints the same bytes for the same seed, and writes nothing", async () => {
  const folder = scratch();
  const [first, again] = await Promise.all([1, 2].map(() => reliance(folder, "--tasks 1 --seed 7 --sweeps --json")));
  expect(again.stdout).toBe(first.stdout);
  expect(JSON.parse(first.stdout).cells).toContainEqual(
    expect.objectContaining({
      architecture: "reliance",
      event: "superseded",
      recall: 1,
      precision: 1,
      duplication: null,
    }),
  );
  expect(readdirSync(folder)).toEqual([]);
});

test("tables and plots each say how to read them", async () => {
  const folder = scratch();
  const { stdout } = await reliance(folder, "--tasks 2 --architecture summary reliance --out plots");
  expect(stdout).toMatch(/^\| summary +\| 1\.00 /m);
  expect(stdout).not.toContain("retrieval");
  expect(stdout.match(/\|\n\nThe agent is scripted/g)).toHaveLength(stdout.match(/^\| architecture/gm).length);
  const files = readdirSync(join(folder, "plots"));
  expect(files).toEqual(["boundaries.svg", "budget.svg", "error.svg", "handoffs.svg"]);
  for (const text of [stdout, ...files.map((file) => readFileSync(join(folder, "plots", file), "utf8"))]) {
    expect(text).toMatch(/not how a model behaves.*by construction/s);
    expect(text).not.toMatch(/NaN|undefined/);
  }
});

test("--model keeps its replies, so a second run asks nothing", async () => {
  const [folder, { requests, endpoint }] = [scratch(), await modelServer(reopensAll)];
  const args = `--tasks 1 --architecture full-history --model m --endpoint ${endpoint} --spend-cap 1000000`;
  const first = await reliance(folder, args);
  expect(first.stdout).toContain("The agent is the model m.");
  expect(await reliance(folder, args)).toEqual(first);
  expect(requests).toHaveLength(12);
});

test.each([
  ["--model m", 2, "go together"],
  ["--stories s.jsonl --tasks 2", 2, "cannot be used with"],
  ["--architecture sumary", 2, 'Did you mean "summary"?'],
  ["--tasks many", 2, "whole number"],
  ["--tasks 0", 2, "at least 1"],
  ["--tasks 5000", 2, "at most 1000"],
  ["--max-tokens 99", 2, "at least 100"],
  ["--spend-cap 0", 2, "at least 1"],
])("eval %s is refused", async (args, code, message) => {
  expect(await reliance(scratch(), args)).toMatchObject({ code, stderr: expect.stringContaining(message) });
});
