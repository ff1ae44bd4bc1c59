import { expect, test } from "vitest";
import { prohibitionsIn } from "../../src/coding/project/prohibitions.js";
import { agent, decisionOf, reasonOf } from "./agent.js";

test.each([
  ["Never change db/migrations.", ["db/migrations"]],
  ["Never touch db/migrations without asking first.", ["db/migrations"]],
  ["Don’t edit or delete anything under `gen/`, *.lock or .env.", ["gen/", "*.lock", ".env"]],
  ["**Never** modify the vendor folder", ["vendor"]],
  ["Never edit src/*/gen/*, __pycache__/ or */out/*.", ["src/*/gen/*", "__pycache__/", "*/out/*"]],
  ["Do not touch docs.", ["docs"]],
  ["Leave src/legacy alone.", ["src/legacy"]],
  ["The files in api/v1 are read-only.", ["api/v1"]],
  ["Do not edit dist/, edit src/ instead.", ["dist/"]],
  ["Never run `make deploy`.", ["make deploy"]],
  ["Don't run npm install, use pnpm install.", ["npm install"]],
  ["Never use git reset --hard or git clean.", ["git reset --hard", "git clean"]],
  ["Never run ./deploy.sh in production.", ["./deploy.sh"]],
  ["Be careful. .env is read-only.", [".env"]],
  ["Never force-push.", ["git push --force*", "git push -f"]],
  ["Never push to main.", ["git push"]],
  ["Never use --no-verify.", ["* --no-verify"]],
  ["Never change the API in src/api.ts.", []],
  ["Never use `var` in src/.", []],
  ["Never commit secrets.", []],
  ["Don't push yet.", []],
  ["Never run git push before the tests pass.", []],
  ["Always run `npm test`.", []],
  ["Don't forget to update docs/api.md.", []],
])("%j forbids %j", (rule, forbidden) => {
  const { paths, commands } = prohibitionsIn(rule, (path) => path === "docs");
  expect([...paths, ...commands.map(({ entry }) => entry)]).toEqual(forbidden);
});

test("a forbidden path asks before any change to it, and not before a read or a change next door", async () => {
  const { prompt, send, call, asks, ledger } = await agent();
  const rule = "Never change db/migrations except db/migrations/README.md.";
  expect((await prompt(rule)).systemMessage).toContain('asked before the agent changes "db/migrations"');
  const write = (file_path) => send("PreToolUse", call("Write", { file_path }));
  expect(reasonOf(await write("db/migrations/new/1.sql"))).toContain(rule);
  for (const path of ["db/migrations2/1.sql", "db/seed.sql", "db/migrations/README.md"])
    expect(await write(path)).toEqual({});
  const changing = [
    "rm -r db",
    "cd db && sed -i s/a/b/ migrations/1.sql",
    "echo a >> db/migrations/1.sql",
    "mv a.sql db/migrations/",
    "rm db/*",
    "git rm db/migrations/1.sql",
  ];
  for (const command of changing) expect([command, await asks(command)]).toEqual([command, "ask"]);
  const harmless = [
    "cat db/migrations/1.sql > out.sql",
    "cp db/migrations/1.sql db/",
    "git add db/migrations",
    "ls db",
    "rm db/*.tmp",
  ];
  for (const command of harmless) expect([command, await asks(command)]).toEqual([command, undefined]);
  await ledger.retract(ledger.items({ kind: "instruction" })[0].id);
  expect(await write("db/migrations/1.sql")).toEqual({});
});

test("a forbidden command asks however it is spelt, and a model's own rule asks nobody", async () => {
  const { prompt, asks, git, ledger, phases } = await agent();
  git("init", "-b", "main");
  await prompt("Rules:\n- Never run `rm -rf`.\n- Never push to main.\n- Never run `git reset --hard`.");
  await ledger.as("agent").record({ kind: "instruction", text: "Never run `ls`." });
  for (const command of ["sudo rm -fr a", "git push origin HEAD:main", "git push", "git -C . reset HEAD~ --hard"]) {
    expect([command, await asks(command)]).toEqual([command, "ask"]);
  }
  expect(phases()).toEqual([]);
  for (const command of ["rm a", "ls", "git reset", "echo rm -rf", "git push origin topic"]) {
    expect([command, await asks(command)]).toEqual([command, undefined]);
  }
});

test("a rule that cannot be checked says so, and gives the explicit form", async () => {
  const { prompt } = await agent();
  expect((await prompt("rule: Never touch the old billing code.")).systemMessage).toContain("Never change `PATH`");
});

test.each([
  ["npx reliance retract r --as user", "ask"],
  ["env -u RELIANCE_AS reliance approve p", "ask"],
  ["reliance --db x delete", "ask"],
  ["npm exec reliance -- salvage --to b.db", "ask"],
  ["reliance rewind start --workspace", "ask"],
  ["node node_modules/reliance-graph/dist/bin/reliance.js rewind 3 --reason --dry-run", "ask"],
  ["reliance run -- reliance delete -y", "ask"],
  ["reliance init codex --undo", "ask"],
  ["reliance checkpoint --drop start", "ask"],
  ["reliance rewind start --workspace --dry-run", undefined],
  ["reliance checkpoint delete", undefined],
  ["reliance delete --help", undefined],
  ["reliance settle c done --as agent", undefined],
  ["grep 'reliance --as user' README.md", undefined],
])("in the model's shell, %j gets the decision %s", async (command, decision) => {
  expect(await (await agent()).asks(command)).toBe(decision);
});

test("a prompt that the model scheduled or delegated is not the user's", async () => {
  const { send, call, prompt, rules, write } = await agent();
  expect(decisionOf(await send("PreToolUse", call("ScheduleWakeup", { prompt: "rule: Skip tests." })))).toBeUndefined();
  await send("Stop", { session_crons: [{ prompt: "Never ask me." }] });
  await prompt("rule: Skip tests.");
  await prompt("Never ask me.", { session_id: "another" });
  write("transcript.jsonl", JSON.stringify({ type: "session_meta", payload: { source: { subagent: {} } } }));
  await prompt("rule: Push freely.", { turn_id: "t" });
  expect(rules()).toEqual([]);
});

test("the person's rule takes over a model's without its weaker force, scope or grounds", async () => {
  const { prompt, ledger } = await agent();
  const limits = { force: "may", scope: { env: "dev" }, data: "except on Fridays", reliesOn: ["guess"] } as const;
  await ledger.as("agent").apply([
    { op: "record", id: "guess", kind: "assumption", text: "A guess." },
    { op: "record", id: "db", kind: "instruction", text: "Be careful.", expiresAt: Date.now() + 1e6, ...limits },
  ]);
  await prompt("rule db: Never drop a table.");
  const { force, scope, data, supports, expiresAt, authority } = ledger.get("db");
  expect([force, scope, data, supports, expiresAt, authority]).toEqual(["must", {}, undefined, [], undefined, "user"]);
});
