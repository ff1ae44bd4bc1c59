import { execFileSync, spawnSync } from "node:child_process";
import { join } from "node:path";

export const BIN = join(import.meta.dirname, "../../dist/bin/reliance.js");
const env = { PATH: process.env.PATH };

/** Milliseconds that Node takes as a process, with its children: on the clock, and of the CPU, which others disturb less. */
export function nodeTimed(cwd, args, input) {
  const timing = ["--norc", "-c", 'TIMEFORMAT="%R %U %S"; time "$@"', "bash", process.execPath, ...args];
  const { status, stderr } = spawnSync("bash", timing, { input, cwd, env, encoding: "utf8" });
  if (status !== 0 || !/^[\d. ]+\n$/.test(stderr)) throw new Error(`A hook failed: ${stderr}`);
  const [clock, user, system] = stderr.split(" ").map((seconds) => 1000 * seconds);
  return { clock, cpu: user + system };
}

export const hookTimed = (cwd, hook_event_name, fields, flags = []) =>
  nodeTimed(cwd, [BIN, "hook", ...flags], JSON.stringify({ session_id: "s", cwd, hook_event_name, ...fields }));

/** Makes a folder a repository with all its files committed, and gives a way to run git there. */
export function repository(cwd) {
  const git = (...args) =>
    execFileSync("git", ["-c", "gc.auto=0", "-c", "user.name=T", "-c", "user.email=t@example.com", ...args], {
      cwd,
      env,
      stdio: "pipe",
    });
  git("init");
  git("add", "-A");
  git("commit", "--allow-empty", "-m", "Begin");
  return git;
}
