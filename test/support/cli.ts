import { spawn, spawnSync } from "node:child_process";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { onTestFinished } from "vitest";
import { scratch } from "./given.js";

export const BIN = fileURLToPath(new URL("../../dist/bin/reliance.js", import.meta.url));

export const jsonLines = (values) => values.map((value) => `${JSON.stringify(value)}\n`).join("");

/** The built command, in a folder of its own and with none of the caller's settings. */
export function cli(folder = scratch()) {
  const settings = ({ env = {}, cwd = folder, ...rest } = {}) => ({
    cwd,
    env: { PATH: process.env.PATH, HOME: folder, ...env },
    ...rest,
  });
  /** Runs to the end. `options` takes `input`, `env` and `cwd`. */
  const run = (args, options = {}) => {
    const whole = { encoding: "utf8", maxBuffer: 2 ** 30, ...settings(options) };
    const { status, stdout, stderr } = spawnSync(process.execPath, [BIN, ...args], whole);
    return { status, stdout, stderr };
  };
  /** What it prints. Any exit code but 0 fails the test. */
  const ok = (args, options = {}) => {
    const { status, stdout, stderr } = run(args, options);
    if (status !== 0) throw new Error(`reliance ${args.join(" ")} exited with ${status}: ${stderr}`);
    return stdout;
  };
  return {
    folder,
    /** Where the ledger is, unless `--db` names another. */
    db: join(folder, ".reliance", "ledger.db"),
    run,
    ok,
    json: (args, options = {}) => JSON.parse(ok(["--json", ...args], options)),
    apply: (commands) => JSON.parse(ok(["apply", "-", "--json"], { input: jsonLines(commands) })),
    /** Starts it and returns the child, which is killed when the test ends. */
    start(args, options = {}) {
      const child = spawn(process.execPath, [BIN, ...args], settings(options));
      onTestFinished(() => void child.kill("SIGKILL"));
      return child;
    },
    /** Writes a file in the folder, and returns its path. */
    file(name, content) {
      writeFileSync(join(folder, name), content);
      return join(folder, name);
    },
  };
}
