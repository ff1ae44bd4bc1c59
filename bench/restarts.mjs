// Kills a real job at random, once every M on average, and starts it again until its work W is done.
// A job that starts over needs M(e^(W/M) − 1) on average. One made of `derive` steps should need little more than W.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { fileURLToPath } from "node:url";
import { Random } from "../dist/eval/random.js";
import { duration, printTable, ratio } from "./support/table.mjs";

const MEAN_LIFE_MS = 5000;
const STEP_MS = 250;
/** The next process waits this long, at most, for the step that the dead one held. */
const LEASE_MS = 500;
const RUNS = 8;

/** Each step waits, as a call to a model does, and adds its number to the sum before it. */
async function job(steps, file) {
  const work = async (sum, step) => {
    process.stdout.write(".");
    return sleep(STEP_MS, sum + step);
  };
  let sum = 0;
  if (file) {
    const { open } = await import("../dist/index.js");
    const ledger = await open(file);
    for (let step = 1; step <= steps; step++) {
      const compute = (use) => work(step > 1 ? use(`step-${step - 1}`).data : 0, step);
      sum = (await ledger.derive(`step-${step}`, compute, { leaseMs: LEASE_MS })).data;
    }
    await ledger.close();
  } else for (let step = 1; step <= steps; step++) sum = await work(sum, step);
  if (sum !== (steps * (steps + 1)) / 2) throw new Error(`The job's result is wrong: ${sum}.`);
}

/** The time from the first start to the finish, with every start-up in it. */
async function survive(steps, random, file = "") {
  const began = performance.now();
  let begun = 0;
  for (let kills = 0; ; kills++) {
    const args = [fileURLToPath(import.meta.url), "job", steps, file];
    const child = spawn(process.execPath, args, { stdio: ["ignore", "pipe", "inherit"] });
    child.stdout.on("data", (dots) => {
      begun += dots.length;
    });
    const killer = setTimeout(() => child.kill("SIGKILL"), -MEAN_LIFE_MS * Math.log(1 - random.next()));
    const [code, signal] = await once(child, "close");
    clearTimeout(killer);
    if (code === 0) return { ms: performance.now() - began, kills, repeated: begun - steps };
    if (signal !== "SIGKILL") throw new Error("The job failed by itself.");
  }
}

async function measure(multiple, folder) {
  const workMs = multiple * MEAN_LIFE_MS;
  const one = (_, run) =>
    survive(workMs / STEP_MS, new Random(multiple, run), folder && join(folder, `${multiple}-${run}.db`));
  const runs = await Promise.all(Array.from({ length: RUNS }, one));
  const total = (field) => runs.reduce((sum, run) => sum + run[field], 0);
  const times = runs.map(({ ms }) => ms / workMs);
  const time = `${ratio(total("ms") / RUNS / workMs)} (${ratio(Math.min(...times))} to ${ratio(Math.max(...times))})`;
  return { time, kills: total("kills"), repeated: total("repeated") };
}

if (process.argv[2] === "job") await job(Number(process.argv[3]), process.argv[4]);
else {
  const folder = mkdtempSync(join(tmpdir(), "reliance-restarts-"));
  try {
    const startUp = await survive(0, new Random(), join(folder, "empty.db"));
    console.log(
      `A job with no steps takes ${duration(startUp.ms)}. If that is not well under M, the machine is too busy.`,
    );
    const rows = [];
    for (const multiple of [1, 5]) {
      const { time, kills, repeated } = await measure(multiple, folder);
      rows.push({
        W: `${multiple} M`,
        "Starting over, by the formula": ratio(Math.expm1(multiple) / multiple),
        // At 5 M, one run would take twelve minutes.
        "Starting over, measured": multiple === 1 ? (await measure(multiple)).time : "not run",
        "With `derive`": time,
        Kills: kills,
        "Steps run again": repeated,
      });
    }
    console.log(
      `Time over W: the mean of ${RUNS} runs, and their range. M is ${MEAN_LIFE_MS} ms, a step ${STEP_MS} ms, and its lease ${LEASE_MS} ms.\n`,
    );
    printTable(rows);
  } finally {
    rmSync(folder, { recursive: true, force: true });
  }
}
