// Times whole hook processes in sessions of different sizes, taking turns, each against the size a tenth as large.
// Each prompt of a session is followed by an edit of one of its files, and every tenth by a push. Those are recorded
// through the hooks' own session, on one open ledger, since real hooks would take an hour over 10,000 prompts.
import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { parseCall } from "../dist/coding/calls/action.js";
import { HostNames } from "../dist/coding/names.js";
import { CodingSession } from "../dist/coding/session.js";
import { open } from "../dist/index.js";
import { hookTimed, repository } from "./support/hooks.mjs";
import { withFolder } from "./support/processes.mjs";
import { count, duration, printTable, ratio } from "./support/table.mjs";
import { median } from "./support/timing.mjs";

const [RULES, EDITED, ROUNDS] = [20, 100, 7];
const TABLES = {
  prompts: [100, 1000, 10_000].map((prompts) => ({ prompts, files: 100 })),
  files: [100, 1000].map((files) => ({ prompts: 100, files })),
};

async function fill(root, { prompts, files }) {
  const names = Array.from({ length: files }, (_, n) => `src/${n}.ts`);
  mkdirSync(join(root, "src"), { recursive: true });
  for (const name of names) writeFileSync(join(root, name), `// ${name}\n`.repeat(100));
  const git = repository(root);
  const user = await open(join(root, ".reliance", "ledger.db"), { synchronous: "off" });
  const agent = user.as({ name: "claude-code", authority: "agent" });
  const session = new CodingSession({ user, agent }, new HostNames("s"), { root, isRooted: true });
  const call = (callId, name, input, edits = []) => ({ ...parseCall({ name, input }), callId, edits, touches: [] });
  for (let n = 0; n < RULES; n++) await user.record({ kind: "instruction", text: `Keep module ${n} small.` });
  await user.record({ kind: "criterion", text: "All tests pass." });
  for (let n = 0; n < prompts; n++) {
    const name = names[n % EDITED];
    await session.hear(`Give ${name} the feature number ${n}, as we agreed.`);
    if (n === 0) await session.probed.note([], names).then(() => session.seen.note(names));
    await session.edit(call(`edit${n}`, "Edit", { file_path: name, new_string: `feature${n}` }, [name]));
    if (n % 10 === 0) await session.end(call(`push${n}`, "Bash", { command: "git push" }), { phase: "done" });
    await session.cursor.save();
  }
  await user.close();
  return git;
}

function turn(round) {
  const push = { tool_name: "Bash", tool_input: { command: "git push" }, tool_use_id: `timed${round}` };
  return [
    ["Start", "SessionStart", { source: "compact" }],
    ["Prompt", "UserPromptSubmit", { prompt: "Go on." }],
    ["Before a push", "PreToolUse", push],
    ["After a push", "PostToolUse", { ...push, tool_response: { stdout: "" } }],
    ["Stop", "Stop", {}],
  ];
}

for (const table of process.argv.length > 2 ? process.argv.slice(2) : Object.keys(TABLES)) {
  await withFolder(async (folder) => {
    const projects = TABLES[table].map((size, at) => ({ size, root: join(folder, `${at}`), times: {} }));
    for (const project of projects) project.git = await fill(project.root, project.size);
    for (let round = 0; round < ROUNDS; round++) {
      for (const { root, git, times } of projects) {
        git("commit", "--allow-empty", "-m", `Turn ${round}`);
        for (const [name, event, fields] of turn(round))
          times[name] = [...(times[name] ?? []), hookTimed(root, event, fields).cpu];
      }
    }
    printTable(
      projects.map(({ size, times }, at) => {
        const cells = Object.keys(times).map((name) => {
          const [own, smaller] = [times, projects[at - 1]?.times].map((each) => each && median(each[name]));
          return [name, duration(own) + (smaller ? ` (${ratio(own / smaller)})` : "")];
        });
        return { Prompts: count(size.prompts), "Files read": count(size.files), ...Object.fromEntries(cells) };
      }),
    );
  });
}
