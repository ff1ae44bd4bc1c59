import { exec } from "node:child_process";
import { promisify } from "node:util";
import type { Judge } from "./judge.js";

/** A judge that is a shell command. It gets the prompt on standard input, and prints JSON. */
export function commandJudge(command: string): Judge {
  return async ({ prompt, schema, signal }) => {
    const env = { ...process.env, RELIANCE_JUDGE_SCHEMA: JSON.stringify(schema) };
    const running = promisify(exec)(command, { signal, env });
    // A command that exits without reading is reported by its exit, not by the broken pipe.
    running.child.stdin?.on("error", () => {}).end(prompt);
    return (await running).stdout;
  };
}
