import { execSync } from "node:child_process";
import { join } from "node:path";
import { Cursor } from "../../src/agent/cursor.js";
import { folderAt } from "../../src/coding/folder.js";
import { MCP_TOOLS } from "../../src/hosts/mcp/tools.js";
import { agent } from "./agent.js";

/** A host whose model also has the MCP tools, in this process, and between the hooks. */
export async function coder(options = {}) {
  const host = await agent(options);
  const { ledger: person, folder, send, call } = host;
  const ledger = person.as({ name: "model", authority: "agent" });
  const cursor = new Cursor(ledger, ledger.seq, {});
  async function mcp(name, args = {}) {
    const tool = MCP_TOOLS.find((each) => each.name === name);
    const fields = call(`mcp__reliance__${name}`, args);
    await send("PreToolUse", fields);
    const here = folderAt(join(folder, ".reliance", "ledger.db"), folder);
    const result = await tool.run(args, { ledger, person, cursor, folder: here });
    return { ...result, hook: await send("PostToolUse", { ...fields, tool_response: [] }) };
  }
  async function correct(was, now, withdraws) {
    await host.prompt(now);
    return mcp("ledger_correct", { was, now, withdraws });
  }
  const env = { PATH: process.env.PATH, HOME: folder };
  const sh = (command) => String(execSync(command, { cwd: folder, env, stdio: "pipe" }));
  /** Makes the folder a repository, with all that is there in its first commit. */
  function commit() {
    sh("git init -q -b main && git config user.name T && git config user.email t@example.com");
    sh("git add -A && git commit -q --allow-empty -m Begin");
  }
  /** The agent runs a command line. `really` stands in for a program that the test does not have. */
  const run = (command, really = command) => host.use("Bash", { command }, () => sh(really));
  const stop = async (fields = {}) => (await send("Stop", fields)).reason;
  return { ...host, mcp, correct, sh, commit, run, stop };
}
