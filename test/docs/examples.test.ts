import { execFile } from "node:child_process";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { promisify } from "node:util";
import { expect, test } from "vitest";
import { blocksOf, PAGES, project } from "./pages.js";

const programs = PAGES.flatMap((page) =>
  blocksOf(page)
    .filter(({ info }) => info === "js")
    .map(({ code }, at) => ({ page, number: at + 1, code })),
);
const squeezed = (text) => text.replace(/["'\s]/g, "");

/** The comments beside a `console.log`, and on the lines right after it, say what it prints. */
function promised(code) {
  const comments = Array.from(code.matchAll(/^console\.log\(.*\);(?: \/\/ (.*))?\n((?:\/\/ .*\n)*)/gm));
  return comments
    .flatMap(([, beside, after]) => [beside ?? "", ...after.split("\n").map((line) => line.slice(3))])
    .filter(Boolean);
}

test.each(programs)("program $number of $page runs, and prints what it says", async ({ code }) => {
  const folder = project();
  writeFileSync(join(folder, "example.mjs"), code);
  const { stdout, stderr } = await promisify(execFile)(process.execPath, ["example.mjs"], { cwd: folder });
  expect(stderr).toBe("");
  for (const line of promised(code)) expect(squeezed(stdout)).toContain(squeezed(line));
});
