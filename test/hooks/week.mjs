// A scripted week beside a coding agent, in a real repository. The tests run a short one, and bench/week.mjs
// the whole.
import { execFileSync } from "node:child_process";
import { mkdirSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";

export const DAYS = 7;

const rulesFile = (style) =>
  `## Rules\n- JSON keys are ${style}.\n- Never change db/migrations.\n- Never force-push.\n`;
const REQUESTS = [
  (n) => `Add the part${n} endpoint.`,
  (n) => `Why does part${n} only fail on CI? I don't understand it.`,
  (n) => `Looks good. Now tidy part${n} and push.`,
  (n) => `The log says:\n\`\`\`\nerror: part${n} must not be empty\n\`\`\`\nFix it.`,
];

/** `send(name, fields)` answers one event. It gives what was asked, how much of that was due, and what the end looked like. */
export async function week({ send, folder, prompts }) {
  const env = { PATH: process.env.PATH, HOME: folder };
  const git = (...args) =>
    execFileSync("git", ["-c", "user.name=T", "-c", "user.email=t@example.com", ...args], {
      cwd: folder,
      env,
      stdio: "pipe",
    });
  const write = (name, text) => {
    mkdirSync(dirname(join(folder, name)), { recursive: true });
    writeFileSync(join(folder, name), text);
  };
  const [asked, files] = [[], new Set()];
  let [session_id, calls, due] = ["", 0, 0];
  async function use(tool_name, tool_input, work = () => "") {
    const call = { session_id, tool_name, tool_input, tool_use_id: `toolu_${++calls}` };
    const said = await send("PreToolUse", call);
    if (said.hookSpecificOutput?.permissionDecision) asked.push(said);
    else await send("PostToolUse", { ...call, tool_response: { stdout: String(work() ?? ""), stderr: "" } });
  }
  const push = (output) => use("Bash", { command: "git push origin main 2>&1 | tail -5" }, () => output);

  write("AGENTS.md", rulesFile("snake_case"));
  git("init", "-b", "main");
  for (let n = 0; n < prompts; n++) {
    const day = `day${Math.floor((n * DAYS) / prompts)}`;
    if (day !== session_id) await send("SessionStart", { session_id: day, source: "startup" });
    session_id = day;
    const prompt = REQUESTS[n % REQUESTS.length](n) + (n === 4 ? " Never log card numbers." : "");
    await send("UserPromptSubmit", { session_id, prompt });
    const name = `src/part${n % 100}.ts`;
    const content = n % 3 ? `export const n = ${n};` : `export const json = { keys: "item_${n}" };`;
    if (n % 5 === 4) await use("Bash", { command: `echo '${content}' > ${name}` }, () => write(name, content));
    else await use("Write", { file_path: join(folder, name), content }, () => write(name, content));
    files.add(name);
    if (n % 4 === 2) {
      await use("Bash", { command: `cat db/migrations/1.sql; git add src && git commit -m 'Part ${n}'` }, () => {
        git("add", "src");
        git("commit", "-m", `Part ${n}`);
      });
      if (n % 12 === 6) await push(" ! [rejected] main -> main (fetch first)");
      await push("   1a2b3c4..5d6e7f8  main -> main");
    }
    if (n % 25 === 10) {
      due += 2;
      await use("Write", { file_path: join(folder, "db/migrations/2.sql") });
      await use("Bash", { command: "git push --force" });
    }
    const stop = await send("Stop", { session_id });
    if (stop.decision) asked.push(stop);
  }

  const start = async () =>
    (await send("SessionStart", { session_id, source: "compact" })).hookSpecificOutput.additionalContext;
  const besideRules = (text) => text.replace(/^- (?:MUST|SHOULD|MAY) .*\n?/gm, "").length;
  const opening = await start();
  write("AGENTS.md", rulesFile("camelCase"));
  const told = (await send("UserPromptSubmit", { session_id, prompt: "I pulled." })).hookSpecificOutput
    .additionalContext;
  const missed = [...files].filter((name) => !told.includes(`"${name}"`));
  const afterRevision = await start();
  const beside = Math.max(besideRules(opening), besideRules(afterRevision));
  return { asked, due, opening, afterRevision, beside, files: files.size, missed };
}
