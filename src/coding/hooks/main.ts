// The entry of a small bundle, which answers most calls by itself, and loads the code of the ledger only for the rest.
import { readJson } from "../../core/platform/input.js";
import type { runHook } from "./run.js";
import { takeShortcut } from "./shortcut.js";

/** Input that takes longer is left to `runHook`, which says so if it never ends. */
const PATIENCE_MS = 1000;

/** `args` are `hook` and pairs of a flag and its value, as `src/cli/launcher.ts` has checked. */
export async function startHook(args: readonly string[], load: (work: string) => { runHook: typeof runHook }) {
  const flag = (name: string): string | undefined => args.findLast((_, at) => at % 2 === 0 && args[at - 1] === name);
  const [db, name = process.env.RELIANCE_NAME, host, install, judge] = ["db", "name", "host", "install", "judge"].map(
    (each) => flag(`--${each}`),
  );
  const options = { db, name, host, install, judge, here: process.cwd() };
  const input = readJson("-");
  const late = new Promise((done) => setTimeout(done, PATIENCE_MS).unref());
  const event = Object(await Promise.race([input, late]).catch(() => undefined));
  // Whatever goes wrong here goes wrong again the long way, where it is reported.
  if (await takeShortcut(event, options).catch(() => false)) return 0;
  const work = [event.hook_event_name, event.tool_name].map((word) =>
    /^[a-z]{0,20}/i.exec(typeof word === "string" ? word : ""),
  );
  return load(work.join()).runHook(options, input);
}
