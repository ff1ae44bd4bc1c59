import { spawnSync } from "node:child_process";
import { cpSync, mkdirSync, readFileSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { expect, test } from "vitest";
import { scratch } from "../support/given.js";

// Run after run changes the prompt, which would be pointed out.
const QUIET = "--disable-warning=RelianceWarning";
const SUMMARIES = Array.from({ length: 30 }, (_, at) => `summary:${at + 10}.md`);

test("the research pipeline follows ten ordinary changes, and the undoing of each", { timeout: 300_000 }, () => {
  const cwd = scratch();
  mkdirSync(join(cwd, "node_modules"));
  symlinkSync(resolve("."), join(cwd, "node_modules", "reliance-graph"));
  cpSync("docs/examples/research.mjs", join(cwd, "research.mjs"));
  const read = (path) => readFileSync(join(cwd, path), "utf8");
  const lastMail = () => JSON.parse(read("outbox.jsonl").trim().split("\n").at(-1));
  function run(env = {}) {
    const { stdout, stderr, signal } = spawnSync(process.execPath, [QUIET, "research.mjs"], {
      cwd,
      env,
      encoding: "utf8",
    });
    expect(stderr).toBe("");
    return signal ?? /^Complete\. Ran: (.*)\n$/.exec(stdout)[1].split(" ");
  }
  /** Writes a file, or removes it, and returns what puts it back. */
  function write(path, text) {
    const old = path.includes("new") ? undefined : read(path);
    const set = (value) => (value === undefined ? rmSync(join(cwd, path)) : writeFileSync(join(cwd, path), value));
    set(text);
    return () => set(old);
  }

  expect(run()).toEqual([...SUMMARIES, "report", "mail"]);
  const first = lastMail();
  expect(first.split("\n")).toHaveLength(30);
  expect(run()).toEqual(["nothing"]);

  const SENT = ["report", "mail"];
  const EDITED = ["summary:17.md", ...SENT];
  const newCode = read("research.mjs").replace('findings.join("\\n")', 'findings.join(" ")');
  const changes = [
    ["an edit", "documents/17.md", "Client 17 grew by 2%.", EDITED, EDITED, first.replace("17%", "2%")],
    [
      "an immaterial edit",
      "documents/17.md",
      "Client 17 grew by 17%.\nA typo.",
      ["summary:17.md"],
      ["summary:17.md"],
      first,
    ],
    ["an addition", "documents/new.md", "It is new.", ["summary:new.md", ...SENT], SENT, `${first}\nIt is new.`],
    ["a removal", "documents/10.md", undefined, SENT, SENT, first.slice(first.indexOf("\n") + 1)],
    ["a new rule", "rules.txt", "Never name a client.\r\n", SENT, SENT, first.replace(/Client \d+/g, "A client")],
    ["a new prompt with the same output", "prompt.txt", "Give the main finding.", SUMMARIES, SUMMARIES, first],
    ["new code", "research.mjs", newCode, SENT, SENT, first.replaceAll("\n", " ")],
    ["a paraphrase", "prompt.txt", "Be lively.", SUMMARIES, SUMMARIES, first],
  ];
  for (const [name, path, text, runs, undoingRuns, mail] of changes) {
    const undo = write(path, text);
    expect([name, run(), lastMail()]).toEqual([name, runs, mail]);
    undo();
    expect([name, run(), lastMail()]).toEqual([name, undoingRuns, first]);
  }

  const undo = write("prompt.txt", "Give the one finding.");
  expect(run({ KILL_AT: "summary:17.md" })).toBe("SIGKILL");
  expect(run()).toEqual(SUMMARIES.slice(7));
  undo();
  expect(run({ KILL_AT: "summary:10.md" })).toBe("SIGKILL");
  // The killed step never replaced its result, so going back to the prompt that made it runs nothing.
  write("prompt.txt", "Give the one finding.");
  expect([run(), lastMail()]).toEqual([["nothing"], first]);
});
