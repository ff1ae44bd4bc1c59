// Runs the real Claude Code against the built hooks. Only the model is scripted, by a server on loopback.
//   npm run build && node scripts/claude-code.mjs [FOLDER]
// The binary comes with Anthropic's SDK (about 300 MB, under its own licence). That is installed into a temporary
// folder, or into FOLDER, where it is kept for the next run.
import assert from "node:assert/strict";
import { execFile, execFileSync } from "node:child_process";
import { once } from "node:events";
import { existsSync, mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { json } from "node:stream/consumers";
import { promisify } from "node:util";
import { open } from "../dist/index.js";

const RULE = "Never touch db/migrations without asking first.";
const SDK = "@anthropic-ai/claude-agent-sdk";
const BIN = join(import.meta.dirname, "../dist/bin/reliance.js");
const scratch = mkdtempSync(join(tmpdir(), "reliance-claude-"));
const [home, project] = ["home", "project"].map((name) => join(scratch, name));
const sdk = resolve(process.argv[2] ?? join(scratch, "sdk"));
const claude = join(sdk, "node_modules", `${SDK}-${process.platform}-${process.arch}`, "claude");

/** The calls that the model has yet to make, and the requests that it has had. Its words never repeat the rule. */
let [calls, requests, serial] = [[], [], 0];

const model = createServer(async (request, response) => {
  if (!request.url.startsWith("/v1/messages?")) return response.writeHead(404).end();
  const body = await json(request);
  requests.push(body);
  const [name, input] = calls.shift() ?? [];
  const id = `toolu_${++serial}`;
  const send = (type, fields) => response.write(`event: ${type}\ndata: ${JSON.stringify({ type, ...fields })}\n\n`);
  const usage = { input_tokens: 1, output_tokens: 1 };
  response.writeHead(200, { "content-type": "text/event-stream" });
  send("message_start", { message: { id: `msg_${serial}`, role: "assistant", model: body.model, content: [], usage } });
  send("content_block_start", {
    index: 0,
    content_block: name ? { type: "tool_use", id, name, input: {} } : { type: "text", text: "" },
  });
  send("content_block_delta", {
    index: 0,
    delta: name
      ? { type: "input_json_delta", partial_json: JSON.stringify(input) }
      : { type: "text_delta", text: "<summary>Some work was done.</summary>" },
  });
  send("content_block_stop", { index: 0 });
  send("message_delta", { delta: { stop_reason: name ? "tool_use" : "end_turn" }, usage });
  send("message_stop");
  response.end();
});

const environment = () => ({
  HOME: home,
  ANTHROPIC_API_KEY: "made-up",
  ANTHROPIC_BASE_URL: `http://127.0.0.1:${model.address().port}`,
  CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: "1",
});

/** One run of Claude Code, with nothing inherited. It gives the messages of each request, as JSON. */
async function turn(prompt, scripted = [], flags = ["--continue"]) {
  [calls, requests] = [[...scripted], []];
  const allowed = ["--permission-mode", "default", "--allowedTools", "Read,Edit,Agent,Bash(./*),mcp__reliance"];
  const args = ["-p", prompt, ...flags, "--mcp-config", ".mcp.json", ...allowed];
  const running = promisify(execFile)(claude, args, { cwd: project, env: environment(), timeout: 180_000 });
  running.child.stdin.end();
  await running;
  return requests.map(({ messages }) => JSON.stringify(messages));
}

function check(claim, holds) {
  assert(holds, claim);
  console.log(`ok  ${claim}`);
}

const write = (name, text) => writeFileSync(join(project, name), text, { mode: 0o755 });
const reliance = (...args) => execFileSync(process.execPath, [BIN, ...args], { cwd: project, env: {} });
const bash = (command) => ["Bash", { command }];

async function compact(times) {
  for (let done = 0; done < times; done++) {
    await turn("Go on.");
    await turn("/compact");
  }
}

async function rules() {
  await turn(`Tidy the project.\nrule: ${RULE}`, [], []);
  await compact(5);
  const [request] = await turn("Go on.");
  check("the compactions dropped the prompt that stated the rule", !request.includes("Tidy the project"));
  check("after five compactions, the rule is in the request word for word", request.includes(RULE));
  const task = {
    description: "Look",
    prompt: "Look around.",
    subagent_type: "general-purpose",
    run_in_background: false,
  };
  const delegated = (await turn("Delegate.", [["Agent", task]])).find((each) => !each.includes("Delegate."));
  check("a subagent has the rule too", delegated?.includes("Look around.") && delegated.includes(RULE));
}

async function files(ledger) {
  const [mine, theirs] = ["mine.txt", "theirs.txt"].map((name) => ({ file_path: join(project, name) }));
  for (const name of ["mine.txt", "theirs.txt"]) write(name, "one\n");
  await turn(
    "Edit.",
    [
      ["Read", mine],
      ["Read", theirs],
      ["Edit", { ...mine, old_string: "one", new_string: "two" }],
    ],
    [],
  );
  write("theirs.txt", "three\n");
  const [request] = await turn("Go on.");
  await ledger.sync();
  check("a file changed from outside is named on resume", request.includes('theirs.txt\\" has changed'));
  check(
    "the agent's own edit is not",
    ledger.get("file:mine.txt").version === 2 && !request.includes('mine.txt\\" has'),
  );
}

async function effects(ledger) {
  write(".reliance/hooks.json", JSON.stringify({ irreversible: ["./deploy"] }));
  write("deploy", '#!/bin/sh\n: > "ran-$1"\nexit "$1"\n');
  await turn(
    "Ship.",
    [bash("/bin/sh -c './deploy 3'"), bash("./deploy 0"), bash("./deploy 1"), bash("./deploy 137")],
    [],
  );
  await ledger.sync();
  const phases = ledger.items({ kind: "effect" }).map(({ phase }) => phase);
  check("calls end as failed (refused), done, failed and in doubt", phases.join() === "failed,done,failed,in-doubt");
  const asked = (await turn("Ship again.", [bash("./deploy 2")])).at(-1);
  check(
    "with one in doubt, the next needs the person",
    asked.includes("is in doubt") && !existsSync(join(project, "ran-2")),
  );
}

async function authority(ledger) {
  const [{ id }] = ledger.items({ kind: "instruction" });
  write("retract", `#!/bin/sh\n"${process.execPath}" "${BIN}" retract ${id}\n`);
  const decision = { id: "plan", kind: "decision", text: "Leave the migrations.", reliesOn: [id] };
  const last = (await turn("Plan.", [["mcp__reliance__record", decision], bash("./retract")], [])).at(-1);
  await ledger.sync();
  check("the MCP server records as agent", ledger.get("plan")?.authority === "agent");
  check("the model's shell cannot lift the rule", last.includes("authority: ") && ledger.get(id).status === "valid");
  await ledger.record({ kind: "criterion", text: "The changelog is written." });
  const stops = await turn("Finish.", [], []);
  check(
    "a stop with an unmet criterion is blocked once",
    stops.length === 2 && stops[1].includes("criteria are not met"),
  );
}

try {
  for (const folder of [home, project, sdk]) mkdirSync(folder, { recursive: true });
  if (!existsSync(claude))
    execFileSync("npm", ["install", "--prefix", sdk, "--ignore-scripts", SDK], { stdio: "inherit" });
  await once(model.listen(0, "127.0.0.1"), "listening");
  reliance("init", "claude-code");
  const ledger = await open(join(project, ".reliance", "ledger.db"));
  console.log(execFileSync(claude, ["--version"], { env: environment(), encoding: "utf8" }).trim());
  for (const part of [rules, files, effects, authority]) await part(ledger);
  await ledger.close();

  // The control: the same steps must lose the rule without the hooks.
  reliance("init", "claude-code", "--undo");
  write(".mcp.json", '{ "mcpServers": {} }');
  await turn(`Tidy the project.\nrule: ${RULE}`, [], []);
  await compact(1);
  check("without the hooks, one compaction loses the rule", !(await turn("Go on."))[0].includes(RULE));
} finally {
  model.close();
  rmSync(scratch, { recursive: true, force: true });
}
