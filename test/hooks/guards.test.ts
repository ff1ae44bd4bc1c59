import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test, vi } from "vitest";
import { actionOf } from "../../src/coding/calls/action.js";
import { IRREVERSIBLE, isIrreversible } from "../../src/coding/calls/irreversible.js";
import { cli } from "../support/cli.js";
import { scratch } from "../support/given.js";
import { contextOf, decisionOf, reasonOf } from "./agent.js";
import { coder } from "./coder.js";

async function withFiles(files, options = {}) {
  const host = await coder(options);
  for (const [name, text] of Object.entries(files)) host.write(name, text);
  host.commit();
  const opening = await host.send("SessionStart", { source: "startup" });
  await host.prompt("Go.");
  const isAsked = async (what) => {
    const call = what.startsWith("write ") ? host.call("Write", { file_path: what.slice(6) }) : host.bash(what);
    return reasonOf(await host.send("PreToolUse", call)).includes("rule says");
  };
  /** Those of these calls that a rule holds back. */
  async function asked(...calls) {
    const found = [];
    for (const what of calls) if (await isAsked(what)) found.push(what);
    return found;
  }
  return { ...host, opening, asked };
}

test.each([
  ["- NEVER run: `make serve`, `make bundle`", "make bundle", "make check"],
  ["- **Do _not_ run `make image`.**", "sudo make image", "make images"],
  ["- **DO NOT use `tracker edit`** - it opens an editor.", "tracker edit 7", "tracker show 7"],
  ["- **NEVER** force-push on shared repos.", "git push origin +main", "git push origin main"],
  ["## Forbidden commands\n\nThese lose work:\n\n- `git stash` - hides it", "git stash", "git stash list"],
  ["Use `pnpm`, not npm or yarn.", "yarn add a", "pnpm add npm"],
  ["- ONLY use uv, NEVER pip", "python3 -m pip install a", "uv add pip"],
  ["Don't commit or push anything.", "git commit -am a", "git add a"],
  ["Do not edit `a/gen/`.", "ruff format a/gen", "black --check a/gen"],
  ["Do not edit `a/gen/`.", "find a/gen -name '*.py' -exec sed -i s/1/2/ {} +", "find a/gen -exec cp {} out +"],
  ["Do not edit `a/gen/`.", "find a/gen -name '*.py' | xargs sed -i s/1/2/", "find a/gen | xargs grep x"],
  ["Do not edit `a/gen/`.", 'for f in a/gen/*.py; do sed -i s/1/2/ "$f"; done', 'for f in a/gen/*; do cat "$f"; done'],
  ["Never edit existing files in `*.md`.", "write AGENTS.md", "write new.md"],
  ["Never run `npm test`.", "npm run test", "npm run test:unit"],
  ["- `gen/a.ts` — generated, do not edit", "write gen/a.ts", "write gen/b.ts"],
  ["| Command | Use |\n|---|---|\n| `make dist` | Do not run it. |", "make dist", "make"],
  ["<important>\nNever open a PR.\n</important>", "gh pr create --fill", "gh pr view 1"],
  ["Do not use `curl` to test reloading. Never run `make all`.", "make all", "curl localhost"],
])("%j holds back `%s`, and not `%s`", async (text, forbidden, harmless) => {
  const { asked } = await withFiles({ "AGENTS.md": text });
  expect(await asked(forbidden, harmless)).toEqual([forbidden]);
});

test("imports, .claude/rules and the person's own file guard too, and a nested file only in its folder", async () => {
  const own = scratch();
  writeFileSync(join(own, "CLAUDE.md"), "Never run `make clean`.");
  vi.stubEnv("CLAUDE_CONFIG_DIR", own);
  const { asked, opening, send, bash } = await withFiles({
    "CLAUDE.md": "See @docs/a.md, and not `@docs/c.md`.",
    "docs/a.md": "@b.md @../CLAUDE.md",
    "docs/b.md": "- Never edit `vendor/`.",
    "docs/c.md": "- Never edit `src/`.",
    ".claude/rules/sql/db.md": '---\npaths:\n  - "db/**"\n---\n- Never edit `db/migrations/`.',
    "api/AGENTS.md": "- Never edit `generated/`.\n- Never run `make`.",
  });
  const forbidden = [
    "write vendor/a",
    "write db/migrations/1",
    "write api/src/generated/a",
    "cd api && make",
    "make -C api",
    "make clean",
  ];
  expect(await asked(...forbidden, "write src/a", "write web/generated/a", "make")).toEqual(forbidden);
  expect(contextOf(opening)).not.toContain("MUST");
  expect(opening.systemMessage).toMatch(/asked before the agent changes .*"vendor\/"/);
  expect(await send("PreToolUse", { ...bash("make clean"), turn_id: "t" })).toEqual({});
  vi.unstubAllEnvs();
});

test("a nested rule that the host omits comes with the first file there, and its change lists only those files", async () => {
  const { edit, write, prompt } = await withFiles({ "api/AGENTS.md": "- Keys must be snake_case." });
  expect(await edit("web/a.ts", "a")).toEqual({});
  expect(contextOf(await edit("api/b.ts", "b"))).toContain("only where folder is api] Keys must be snake_case.");
  expect(await edit("api/c.ts", "c")).toEqual({});
  write("api/AGENTS.md", "- Keys must be camelCase.");
  expect(contextOf(await prompt("Go on."))).toContain('Written under it: "api/b.ts", "api/c.ts"\n');
});

test("a ban that the agent has pulled is guarded before it is approved", async () => {
  const { run, asked } = await withFiles({ "AGENTS.md": "- Never touch db/.\n" });
  await run("git pull", "echo '- Never touch gen/.' > AGENTS.md");
  expect(await asked("write db/a", "write gen/a")).toHaveLength(2);
});

test("Codex is given the rules past its cut, and no others", async () => {
  const text = `Never use eval.\n\n${"This paragraph describes a module.\n\n".repeat(1000)}Never use tabs.\n`;
  const { opening } = await withFiles({ "AGENTS.md": text }, { host: "codex" });
  expect(contextOf(opening).match(/Never use \w+/g)).toEqual(["Never use tabs"]);
});

test("a title makes no rules of the bullets under other headings", async () => {
  const { rules } = await withFiles({
    "AGENTS.md": "# Rules\n- Be brief.\n- a/README.md\n## Places\n- The core is in src.\n",
  });
  expect(rules()).toEqual(["Be brief."]);
});

describe("the model says what a rule file forbids", () => {
  const BAN = "Die Sperrdatei pflegt **nur** der Bot.";
  const pointing = {
    words: "Die Sperrdatei pflegt nur der Bot",
    forbids: { commands: ["cargo update", "!cargo update --precise"] },
  };

  test("it is asked once for each change, and the person is told what is guarded", async () => {
    const { opening, mcp, asked, start, write, prompt } = await withFiles({ "AGENTS.md": `Hallo. ${BAN}` });
    expect(contextOf(opening)).toMatch(/"AGENTS\.md".*`ledger_rule`/);
    expect((await mcp("ledger_rule", pointing)).hook.systemMessage).toMatch(/AGENTS\.md says .* runs "cargo update"/);
    await mcp("ledger_rule", { words: BAN, forbids: { paths: ["Cargo.lock"] } });
    const calls = ["cargo update", "write Cargo.lock", "cargo update --precise 1 a"];
    write("AGENTS.md", `Hallo.\n\n- ${BAN.replaceAll("*", "")}`);
    expect([await prompt("Weiter."), await asked(...calls)]).toEqual([{}, calls.slice(0, 2)]);
    expect(await start("startup")).not.toContain("instruction files:");
    write("AGENTS.md", "Hallo. Die Sperrdatei pflegt jeder.");
    expect([contextOf(await prompt("Weiter.")), await asked(...calls)]).toEqual([
      expect.stringContaining("`forbids`"),
      [],
    ]);
  });

  test("words that are in no file, or that the agent put there, make no rule", async () => {
    const { mcp, edit, rules, ledger, asked } = await withFiles({ "AGENTS.md": "Hallo." });
    await expect(mcp("ledger_rule", pointing)).rejects.toThrow("has not typed");
    await edit("AGENTS.md", BAN);
    const { proposal } = await mcp("ledger_rule", pointing);
    expect(rules()).toEqual([]);
    await ledger.approve(proposal);
    expect(await asked("cargo update")).toHaveLength(1);
  });
});

test.each([
  ["Remove-Item -Recurse -Force gen", true],
  ["rm gen\\a.ts", true],
  ["Set-Content -Value x -Path .\\gen\\a.ts", true],
  ["'x' | Out-File gen/a.ts -Encoding utf8", true],
  ['if (Test-Path a) { Copy-Item a -Destination "gen\\a.ts" }', true],
  ["Rename-Item gen/a.ts b.ts", true],
  ["echo x >> gen/a.ts", true],
  ["$out = & 'C:\\Program Files\\Git\\git.exe' push --force", true],
  ["iex 'git push -f'", true],
  ["Get-Content gen/a.ts | Set-Content b.ts", false],
  ["Set-Content notes.md gen/a.ts # rm gen", false],
  ["Write-Host 'git push --force'", false],
])("in PowerShell, `%s` breaks a rule: %s", async (command, breaks) => {
  const { prompt, send, call } = await coder();
  await prompt("rule: Never change `gen/`.\nrule: Never force-push.");
  expect(reasonOf(await send("PreToolUse", call("PowerShell", { command }))).includes("rule says")).toBe(breaks);
});

test('a command in a skill is kept from running, until the person replies "allow"', async () => {
  const { prompt, send, bash, phases } = await coder();
  await prompt("rule: Never run `npm publish`.");
  expect(decisionOf(await send("PreSkillShellCommand", bash("npm publish")))).toBe("deny");
  await prompt("allow");
  expect([await send("PreSkillShellCommand", bash("npm publish")), phases()]).toEqual([{}, ["in-doubt"]]);
});

test.each([
  ["gh pr create --fill", true],
  ["npx vercel@latest --prod", true],
  ["pnpm deploy", true],
  ["bundle exec rails db:migrate", true],
  ["python manage.py migrate", true],
  ["npx prisma migrate deploy", true],
  ["helm upgrade --install a b --dry-run", false],
  ["python manage.py migrate --plan", false],
  ["npx prisma migrate status", false],
  ["gh pr view", false],
])("`%s` is irreversible: %s", (command, is) => {
  expect(isIrreversible(IRREVERSIBLE, actionOf({ name: "Bash", input: { command } }))).toBe(is);
});

describe("a push in doubt is settled by asking the remote", () => {
  async function withRemote() {
    const host = await coder();
    host.commit();
    const remote = join(scratch(), "remote.git");
    host.sh(`git init -q --bare ${remote} && git remote add origin ${remote}`);
    await host.prompt("Push.");
    return host;
  }
  const QUIET = "git push -q origin main | tail -1";

  test.each([
    [QUIET, "done"],
    ["true", "failed"],
    ["git remote set-url origin ./nowhere", "in-doubt"],
  ])("when a pipe hides its end, and `%s` is what happened, it is %s", async (really, phase) => {
    const { run, phases } = await withRemote();
    await run(QUIET, really);
    expect(phases()).toEqual([phase]);
  });

  test.each([
    ["git push -q origin main && git commit -q --allow-empty -m Two && git push -q origin main", "done"],
    ["git commit -q --allow-empty -m Two", "failed"],
  ])("when it never reports, and `%s` follows, the next start finds it %s", async (really, phase) => {
    const { asks, sh, start, phases } = await withRemote();
    await asks("git push origin HEAD");
    sh(really);
    await start("startup");
    expect(phases()).toEqual([phase]);
  });

  test("one that goes on in the background is not taken to have failed", async () => {
    const { run, start, phases } = await withRemote();
    await run("git push origin main &", "true");
    await start("compact");
    expect(phases()).toEqual(["in-doubt"]);
  });
});

test("`reliance rules` lists what binds the present session, and drops one rule or all that were heard", async () => {
  const { folder, prompt, edit, ledger, stop } = await coder();
  await prompt("Never touch old/.", { session_id: "ended" });
  await prompt("Never touch db/. Never use tabs.\nrule brief: Be brief.");
  await edit("a.ts", "tabs");
  const { ok } = cli(folder);
  expect(ok(["rules"])).toMatch(/Be brief\..*heard, for the session in which it was said.*changes "db\/"/s);
  expect(ok(["rules"]) + ok(["brief"]).match(/^- MUST.*/gm)).not.toContain("old/");
  ok(["rules", "--drop-heard"]);
  expect([JSON.parse(ok(["rules", "--json"])).map(({ id }) => id), await stop()]).toEqual([["brief"], undefined]);
  await ledger.complete();
  ok(["rules", "--drop", "brief"]);
  expect(ok(["rules"])).toContain("no rules");
});

test("no credential in a prompt, a command or its output is stored, and a repeat is still told from a new token", async () => {
  const { ledger, prompt, send, bash, asks } = await coder();
  const [token, other] = ["0", "1"].map((digit) => ["npm", `${digit}000madeUp1111madeUp2222madeUp3333xx`].join("_"));
  await prompt(`Never commit this key: ${token}`);
  const call = bash(`npm publish --token ${token}`);
  await send("PreToolUse", call);
  await send("PostToolUse", { ...call, tool_response: { stdout: `using ${token}` } });
  expect([await asks(call.tool_input.command), await asks(`npm publish --token ${other}`)]).toEqual(["ask", undefined]);
  expect(JSON.stringify(await ledger.history())).not.toContain("madeUp");
});
