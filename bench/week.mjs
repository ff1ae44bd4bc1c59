// A scripted week of 200 prompts (or as many as the first argument says). Each event opens the ledger afresh, as a
// hook's process does.
import { execFileSync } from "node:child_process";
import { mkdtempSync, realpathSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { parseEvent } from "../dist/coding/hooks/event.js";
import { answer } from "../dist/coding/hooks/hook.js";
import { week } from "../test/hooks/week.mjs";

const BIN = join(import.meta.dirname, "../dist/bin/reliance.js");
const prompts = Number(process.argv[2] ?? 200);
const folder = realpathSync(mkdtempSync(join(tmpdir(), "reliance-week-")));
const options = { cwd: folder, env: { PATH: process.env.PATH, HOME: folder }, encoding: "utf8" };
let events = 0;
// It may itself be run by a coding agent.
for (const name of ["CLAUDE_PROJECT_DIR", "CLAUDE_ENV_FILE", "RELIANCE_DB", "RELIANCE_AS", "CODEX_THREAD_ID"]) {
  delete process.env[name];
}

function send(hook_event_name, fields) {
  events++;
  return answer(parseEvent({ hook_event_name, cwd: folder, ...fields }));
}

try {
  execFileSync(process.execPath, [BIN, "init", "claude-code"], options);
  const { asked, due, opening, afterRevision, beside, files, missed } = await week({ send, folder, prompts });
  console.log(`${opening}\n\n--- After a revision:\n\n${afterRevision}\n\n${prompts} prompts, ${events} events.`);
  console.log(`Questions: ${asked.length}, where rules called for ${due}.`);
  console.log(`The brief beside the rules: at most ${beside} characters.`);
  console.log(`The revision named ${files - missed.length} of ${files} files.`);
} finally {
  rmSync(folder, { recursive: true, force: true });
}
