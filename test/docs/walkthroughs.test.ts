// Follows the tutorial and the guides as a reader would: it saves their files, and types their commands.
import { spawnSync } from "node:child_process";
import { writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { expect, test } from "vitest";
import { BIN } from "../support/cli.js";
import { blocksOf, PAGES, project } from "./pages.js";

const WALKTHROUGHS = PAGES.filter((page) => /^docs\/(tutorial|guides)/.test(page));

/** The real `npx` would take longer to start than most of these commands take to run. */
function type(command: string, cwd: string) {
  const script = `npx() { shift; node "$BIN" "$@"; }; exec 2>&1; eval "$COMMAND"`;
  const env = { PATH: `${dirname(process.execPath)}:${process.env.PATH}`, HOME: cwd, BIN, COMMAND: command };
  const { stdout, status } = spawnSync("bash", ["-c", script], { cwd, env, encoding: "utf8" });
  // Shells differ in how they report a killed process.
  return { printed: stdout.replace(/^.*\bKilled\b.*\n/m, "").trim(), status };
}

/** The output must be exactly what is shown, where `…` stands for anything. */
function patternOf(shown: string): RegExp {
  const parts = shown.split(/\s*…\s*/).map((part) => part.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&"));
  return new RegExp(`^${parts.join(".*")}$`, "s");
}

function follow(page: string, folder: string) {
  expect.hasAssertions();
  for (const { info, code } of blocksOf(page)) {
    if (info.startsWith("js file=")) writeFileSync(join(folder, info.slice("js file=".length)), code);
    if (info !== "console") continue;
    for (const exchange of code.split(/^\$ /m).slice(1)) {
      const [command, ...lines] = exchange.trim().split("\n");
      const shown = lines.join("\n");
      const { printed, status } = type(command, folder);
      expect(printed, command).toMatch(patternOf(shown));
      const isMeantToFail = command.includes("--crash") || /^(incomplete|RelianceError):/m.test(shown);
      expect(status !== 0, `${command}\n${printed}`).toBe(isMeantToFail);
    }
  }
}

test.each(WALKTHROUGHS)("%s does what it shows", (page) => follow(page, project()));

test("the chat guide also works on the AI SDK 7", () => follow("docs/guides/chat-agent.md", project("ai7")));
