import { execFileSync, spawnSync } from "node:child_process";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";

/**
 * Returns a function that runs one of a benchmark's steps in a new process, and gives its result.
 * In that process, this call runs the step and exits.
 */
export async function runSteps(file, steps) {
  const [flag, name, ...args] = process.argv.slice(2);
  if (flag === "--step") {
    console.log(JSON.stringify(await steps[name](...args)));
    process.exit();
  }
  const options = { stdio: ["ignore", "pipe", "inherit"], env: {} };
  return (...step) => JSON.parse(execFileSync(process.execPath, ["--expose-gc", file, "--step", ...step], options));
}

/** Runs Node with a clean environment. Gives what it printed, and its CPU time as the shell counts it. */
export function processTimed(args) {
  const script = ['TIMEFORMAT="%3U %3S"; time "$@"', "bash", process.execPath, ...args];
  const options = { env: {}, encoding: "utf8", maxBuffer: 2 ** 30 };
  const { status, stdout, stderr } = spawnSync("bash", ["--norc", "-c", ...script], options);
  if (status !== 0) throw new Error(stderr);
  const [user, system] = stderr.trim().split("\n").at(-1).split(" ").map(Number);
  return { stdout, ms: 1000 * (user + system) };
}

export async function withFolder(work) {
  const folder = mkdtempSync(join(tmpdir(), "reliance-bench-"));
  try {
    return await work(folder);
  } finally {
    rmSync(folder, { recursive: true });
  }
}

/** Milliseconds of CPU, on all threads, since the process began. */
export function cpuMs() {
  const { user, system } = process.cpuUsage();
  return (user + system) / 1000;
}

export const peakBytes = () => process.resourceUsage().maxRSS * 1024;

/** The longest that the event loop was held while `work` ran, less any time that other processes had the CPU. */
export async function longestStall(work) {
  let [longest, time, cpu] = [0, performance.now(), cpuMs()];
  const tick = () => {
    longest = Math.max(longest, Math.min(performance.now() - time, cpuMs() - cpu));
    [time, cpu] = [performance.now(), cpuMs()];
  };
  const timer = setInterval(tick, 5);
  await work();
  clearInterval(timer);
  tick();
  return longest;
}
