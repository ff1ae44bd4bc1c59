import { isUtf8 } from "node:buffer";
import { type ChildProcessByStdio, spawn } from "node:child_process";
import { once } from "node:events";
import { constants } from "node:os";
import type { Readable } from "node:stream";
import { literal } from "../core/model/wording.js";
import { type Attempt, NotPerformed } from "../index.js";

/** How a command ended. `stdout` is left out if it is too long to keep, or is not text. */
export interface ChildExit {
  readonly exitCode: number;
  readonly stdout?: string;
}

const MOST_KEPT_BYTES = 512 * 1024;
const SIGNALS = ["SIGINT", "SIGTERM", "SIGHUP"] as const;

async function start(
  [program, ...args]: readonly string[],
  { key, fence }: Attempt<unknown>,
  hasInput: boolean,
): Promise<ChildProcessByStdio<null, Readable, null>> {
  const env = { ...process.env, RELIANCE_KEY: key, RELIANCE_FENCE: String(fence) };
  try {
    const child = spawn(program, args, { env, stdio: [hasInput ? "inherit" : "ignore", "pipe", "inherit"] });
    await once(child, "spawn");
    return child;
  } catch (error) {
    const { code } = error as NodeJS.ErrnoException;
    const hint = code === "ENOENT" && /\s/.test(program) ? " No shell splits it into words: put sh -c before it." : "";
    throw new NotPerformed(`${literal(program)} could not be started (${code}).${hint}`);
  }
}

/** Runs a program for an attempt, with no shell. Signals are passed on, so that we live to record how it ended. */
export async function runChild(
  words: readonly string[],
  attempt: Attempt<unknown>,
  { hasInput = false, isShown = false } = {},
): Promise<ChildExit> {
  const child = await start(words, attempt, hasInput);
  const kept: Buffer[] = [];
  let bytes = 0;
  child.stdout.on("data", (chunk: Buffer) => {
    if (isShown) process.stdout.write(chunk);
    bytes += chunk.length;
    if (bytes <= MOST_KEPT_BYTES) kept.push(chunk);
  });
  const pass = (signal: NodeJS.Signals): boolean => child.kill(signal);
  for (const signal of SIGNALS) process.on(signal, pass);
  attempt.signal.addEventListener("abort", () => pass("SIGTERM"));
  const [code, signal] = (await once(child, "close")) as [number | null, NodeJS.Signals];
  for (const signal of SIGNALS) process.off(signal, pass);

  const output = Buffer.concat(kept);
  const exitCode = code ?? 128 + constants.signals[signal];
  return bytes <= MOST_KEPT_BYTES && isUtf8(output) ? { exitCode, stdout: output.toString() } : { exitCode };
}
