import { appendFileSync } from "node:fs";
import { expect, test } from "vitest";
import { actionOf } from "../../src/coding/calls/action.js";
import { IRREVERSIBLE, isIrreversible } from "../../src/coding/calls/irreversible.js";
import { phaseAfter } from "../../src/coding/calls/outcome.js";
import { agent, contextOf, decisionOf, reasonOf } from "./agent.js";

const PUSHED = "To host:app.git\n   1a2b3c4..5d6e7f8  main -> main";
const REJECTED = " ! [rejected] main -> main (fetch first)\nerror: failed to push some refs to 'host:app.git'";
const shell = (command) => actionOf({ name: "Bash", input: { command } });

test.each([
  ["git push 2>&1 | tail -5", 0, PUSHED, "done"],
  ["git push 2>&1 | tail -5", 0, REJECTED, "failed"],
  ["git push 2>&1 | tail -5", 0, `${PUSHED}\n${REJECTED}`, "in-doubt"],
  ["git push 2>&1 | tail -5", 0, "fatal: the remote end hung up unexpectedly", "in-doubt"],
  ["git push -q | tail -5", 0, "", "in-doubt"],
  ["set -o pipefail; git push -q | tail", 0, "", "done"],
  ["set -e\ngit push -q\nls", 0, "", "done"],
  ["set -e\ngit push -q && ls\nls", 0, "", "in-doubt"],
  ["git push -q; echo done", 0, "done", "in-doubt"],
  ["git push -q || true", 0, "", "in-doubt"],
  ["npm test || git push", 0, "", "in-doubt"],
  ["git push &", 0, "", "in-doubt"],
  ["! git push", 0, "", "in-doubt"],
  ["if false; then git push; fi", 0, "", "in-doubt"],
  ["echo $(git push -q)", 0, "", "in-doubt"],
  ["bash -c 'git push -q' | cat", 0, "", "in-doubt"],
  ["(cd app && sudo sh -c 'git push -q') && ls", 0, "", "done"],
  ["git fetch; git push -q | tail", 0, "From host\n   1a2b3c4..5d6e7f8  main -> origin/main", "in-doubt"],
  ["git push && npm test", 1, PUSHED, "done"],
  ["git push && npm test", 1, REJECTED, "failed"],
  ["git push && echo ok", 1, "no", "failed"],
  ["npm test && git push | tail", 1, "1 test failed", "failed"],
  ["git push", 128, "fatal: something new", "failed"],
  ["git push", 128, "ssh: connect to host h port 22: Connection timed out", "failed"],
  ["git push origin a b", 1, `${PUSHED}\n${REJECTED}`, "in-doubt"],
  ["git push -q && git push --tags", 1, REJECTED, "in-doubt"],
  ["npm publish | tail -1", 0, "+ app@1.2.0", "done"],
  ["npm publish 2>&1 | head", 0, "npm error code E403", "failed"],
])("%j with the code %i and the output %j is %s", (command, exitCode, text, phase) => {
  expect(phaseAfter(shell(command), { outcome: exitCode ? "failed" : "done", exitCode, text })).toBe(phase);
});

test.each([
  "yarn workspace a publish",
  "cargo +nightly publish",
  "docker buildx build --push .",
  "nix-shell -p node --run 'npm publish'",
  "G=git; $G push",
  "npm publish --dry-run --no-dry-run",
])("%j is irreversible", (command) => expect(isIrreversible(IRREVERSIBLE, shell(command))).toBe(true));

test.each([
  [{ status: "completed", exit_code: 0 }, true, "done"],
  [{ status: "failed", exit_code: 1 }, true, "failed"],
  [undefined, true, "in-doubt"],
  [{ status: "failed" }, false, "failed"],
  [{ status: "completed", exit_code: 0 }, false, "done"],
])("in Codex, a publish that is logged as %j (reported: %s) is %s", async (logged, isReported, phase) => {
  const { send, bash, transcript, phases, start } = await agent({ host: "codex" });
  const call = bash("npm publish");
  await send("PreToolUse", call);
  const item = { type: "CommandExecution", id: call.tool_use_id, ...logged };
  if (logged) appendFileSync(transcript, `${JSON.stringify({ payload: { type: "item_completed", item } })}\n`);
  const said = isReported ? await send("PostToolUse", { ...call, tool_response: "" }) : await start();
  expect(phases()).toEqual([phase]);
  expect(contextOf(said).includes("reliance settle")).toBe(phase === "in-doubt");
});

async function inRepository() {
  const host = await agent();
  host.write(".gitignore", ".reliance\n");
  host.git("init", "-b", "main");
  const commit = (text) => {
    host.write("a.txt", text);
    host.git("add", "-A");
    host.git("commit", "-m", text);
  };
  commit("one");
  return { ...host, commit, run: (command) => host.use("Bash", { command }) };
}

test("a finished push is asked about, and a push of new commits is not", async () => {
  const { run, send, bash, asks, write, commit, phases } = await inRepository();
  await run("git push origin main");
  write("a.txt", "not committed");
  expect(reasonOf(await send("PreToolUse", bash("git push -u origin main | tail")))).toContain("already done");
  await run("git commit -am two && git push origin main");
  commit("three");
  expect(await asks("git push origin main")).toBeUndefined();
  expect(phases()).toEqual(["done", "done", "in-doubt"]);
});

test("each command is new again when what it acts on changes, or when it was undone", async () => {
  const { run, asks, write, commit, phases } = await inRepository();
  write("app.yaml", "1");
  const commands = ["npm publish", "kubectl apply -f app.yaml", "gh release create v1"];
  for (const command of commands) await run(command);
  for (const command of commands) expect(await asks(command)).toBe("ask");
  commit("two");
  expect([await asks(commands[1]), await asks(commands[2])]).toEqual(["ask", "ask"]);
  await run("gh release delete v1");
  await run("gh release create v2");
  write("app.yaml", "2");
  expect(phases()).toHaveLength(5);
  expect(await asks(commands.join(" && "))).toBeUndefined();
});

test("in Codex a repeat is refused until the person's next prompt allows it", async () => {
  const { use, prompt, send, bash } = await agent({ host: "codex" });
  const again = async () => decisionOf(await send("PreToolUse", bash("gh release create v1")));
  const first = bash("gh release create v1");
  await send("PreToolUse", first);
  await send("PostToolUse", { ...first, tool_response: "https://example.com/a/releases/tag/v1\n" });
  await use("Bash", { command: "ls" });
  expect(await again()).toBe("deny");
  await prompt("No, leave it.");
  expect(await again()).toBe("deny");
  await prompt("allow");
  expect(await again()).toBeUndefined();
});
