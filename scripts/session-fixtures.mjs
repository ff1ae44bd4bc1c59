// Writes the ledgers that version 0.1 makes from transcripts, an adapter and the hooks, for test/session/release.test.ts.
// Run it from the project's folder, with the folder of a built copy of that version as its argument.
import { execFileSync } from "node:child_process";
import { createWriteStream, mkdirSync, mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { pipeline } from "node:stream/promises";
import { DRIVERS } from "../test/adapters/frameworks.mjs";

const dist = resolve(process.argv[2], "dist");
const { open } = await import(`${dist}/index.js`);
const { ingest, readTranscript } = await import(`${dist}/extract/index.js`);
const folder = mkdtempSync(join(tmpdir(), "reliance-"));
mkdirSync("fixtures/sessions-0.1");

async function make(name, fill) {
  const db = join(folder, `${name}.db`);
  const ledger = await open(db);
  await fill(ledger, db);
  await ledger.sync();
  await pipeline(ledger.export(), createWriteStream(`fixtures/sessions-0.1/${name}.jsonl`));
  await ledger.close();
}

await make("ingested", async (ledger) => {
  for (const name of ["booking.json", "rollout.jsonl", "session.jsonl"]) {
    await ingest(ledger, await readTranscript(`fixtures/transcripts/${name}`));
  }
});

await make("adapters", async (ledger) => {
  for (const [run, drive] of Object.entries(DRIVERS)) {
    const pay = ({ to }) => (to === "acme" ? "receipt-1" : Promise.reject(new Error("Timed out.")));
    const script = ["get_invoice", "pay"].map((tool) => [[tool, { to: "acme", amount: 120 }]]);
    script.push([["pay", { to: "globex", amount: 120 }]]);
    const tools = { pay, get_invoice: () => "INV-2041" };
    await drive(await import(`${dist}/adapters/${run}.js`), ledger, { run, effects: ["pay"], script, tools });
  }
});

await make("hooks", (_, db) => {
  const bash = (tool_use_id, command) => ({ tool_name: "Bash", tool_use_id, tool_input: { command } });
  for (const event of [
    { hook_event_name: "UserPromptSubmit", prompt: "Ship it.\nrule: Never force a push." },
    { hook_event_name: "PreToolUse", ...bash("t1", "git push") },
    { hook_event_name: "PostToolUse", ...bash("t1", "git push"), tool_response: { stdout: "ok" } },
    { hook_event_name: "PreToolUse", ...bash("t2", "npm publish") },
  ]) {
    const input = JSON.stringify({ session_id: "s1", cwd: folder, ...event });
    execFileSync(process.execPath, [`${dist}/bin/reliance.js`, "hook", "--db", db], { input, env: {} });
  }
});
rmSync(folder, { recursive: true });
