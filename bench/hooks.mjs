// Times whole hook processes on a ledger of 10,000 items (or as many as the first argument says), beside `node -e 0`.
// With `postgres` as the second argument, the ledger is on a server of the benchmark's own, whose time is not counted.
// Each hook is followed at once by its control, so that a busy moment slows both. The first round makes V8's caches.
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { open } from "../dist/index.js";
import { startCluster } from "../test/support/cluster.mjs";
import { hookTimed, nodeTimed, repository } from "./support/hooks.mjs";
import { count, duration, printTable, ratio } from "./support/table.mjs";
import { median } from "./support/timing.mjs";

const ITEMS = Number(process.argv[2] ?? 10_000);
const [RULES, FILES, ROUNDS] = [20, 200, 11];
const folder = mkdtempSync(join(tmpdir(), "reliance-hooks-"));

function item(n) {
  if (n < RULES) return { kind: "instruction", text: `Keep module ${n} free of new dependencies.` };
  if (n === RULES) return { kind: "criterion", text: "All tests pass." };
  if (n > RULES + FILES) {
    return { kind: "decision", text: `Step ${n} follows the earlier plan.`, reliesOn: [`i${n % RULES}`, `i${n >> 1}`] };
  }
  writeFileSync(join(folder, `src/${n}.ts`), `export const n = ${n};\n`.repeat(200));
  return { kind: "observation", text: `The file src/${n}.ts`, probe: { type: "file", path: `src/${n}.ts` } };
}

/** One turn of a session: each step's name, its event, and what happens in the project just before it. */
function turn(round, git) {
  const file_path = join(folder, `src/new${round}.ts`);
  const call = (tool_name, tool_input) => ({ tool_name, tool_input, tool_use_id: `${tool_name}${round}` });
  const [edit, push] = [call("Edit", { file_path, new_string: "2" }), call("Bash", { command: "git push" })];
  return [
    ["start, or after a compaction", "SessionStart", { source: "compact" }],
    ["subagent", "SubagentStart", { agent_id: "a" }],
    ["prompt with a rule", "UserPromptSubmit", { prompt: `Go on.\nrule turn: This is turn ${round}.` }],
    ["before a harmless command", "PreToolUse", call("Bash", { command: "ls" })],
    ["after a harmless command", "PostToolUse", call("Bash", { command: "ls" })],
    ["after a read", "PostToolUse", call("Read", { file_path }), () => writeFileSync(file_path, "1")],
    ["before an edit", "PreToolUse", edit],
    ["after an edit", "PostToolUse", edit, () => writeFileSync(file_path, "2")],
    ["before `git push`", "PreToolUse", push, () => git("commit", "--allow-empty", "-m", `Turn ${round}`)],
    ["after `git push`", "PostToolUse", push],
    ["stop, with a criterion unmet", "Stop", { stop_hook_active: false }],
  ];
}

const cluster = process.argv[3] === "postgres" ? await startCluster() : undefined;
try {
  mkdirSync(join(folder, "src"));
  const git = repository(folder);
  const url = await cluster?.database();
  const ledger = await open(url ?? join(folder, ".reliance", "ledger.db"), { root: folder });
  await ledger.apply(Array.from({ length: ITEMS }, (_, n) => ({ op: "record", id: `i${n}`, ...item(n) })));
  await ledger.close();

  const times = new Map();
  for (let round = 0; round < ROUNDS; round++) {
    for (const [name, hook_event_name, fields, before] of turn(round, git)) {
      before?.();
      const pair = [hookTimed(folder, hook_event_name, fields, url && ["--db", url]), nodeTimed(folder, ["-e", "0"])];
      times.set(name, [...(times.get(name) ?? []), pair]);
    }
  }
  for (const call of ["a harmless command", "an edit"]) {
    const [before, after] = [times.get(`before ${call}`), times.get(`after ${call}`)];
    const both = before.map(([{ clock, cpu }, bare], round) => {
      const [second] = after[round];
      return [{ clock: clock + second.clock, cpu: cpu + second.cpu }, bare];
    });
    times.set(`both hooks around ${call}`, both);
  }
  console.log(`${count(ITEMS)} items, with ${RULES} rules and ${FILES} probed files. Medians of ${ROUNDS} runs.\n`);
  printTable(
    Array.from(times, ([Hook, pairs]) => {
      const [clock, cpu] = ["clock", "cpu"].map((kind) =>
        [0, 1].map((side) => median(pairs.map((pair) => pair[side][kind]))),
      );
      const [ofCpu, ofClock] = [cpu, clock].map(([hook, bare]) => ratio(hook / bare));
      return { Hook, CPU: duration(cpu[0]), "`node -e 0`": duration(cpu[1]), Ratio: ofCpu, "On the clock": ofClock };
    }),
  );
} finally {
  await cluster?.remove();
  rmSync(folder, { recursive: true, force: true });
}
