import { execFile } from "node:child_process";
import { existsSync, mkdirSync, readdirSync, readFileSync, symlinkSync, writeFileSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import { promisify } from "node:util";
import { expect, test } from "vitest";
import { scratch } from "../support/given.js";

const pages = [
  "README.md",
  ...readdirSync("docs")
    .filter((name) => name.endsWith(".md"))
    .map((name) => `docs/${name}`),
];
const textOf = (page) => readFileSync(page, "utf8");
const programs = pages.flatMap((page) =>
  Array.from(textOf(page).matchAll(/^```js\n(.*?)^```/gms), ([, code], at) => ({ page, number: at + 1, code })),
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
  const folder = scratch();
  mkdirSync(join(folder, "node_modules"));
  symlinkSync(resolve("."), join(folder, "node_modules", "reliance-graph"));
  for (const name of ["@a2a-js", "express"])
    symlinkSync(resolve("node_modules", name), join(folder, "node_modules", name));
  writeFileSync(join(folder, "example.mjs"), code);
  const { stdout, stderr } = await promisify(execFile)(process.execPath, ["example.mjs"], { cwd: folder });
  expect(stderr).toBe("");
  for (const line of promised(code)) expect(squeezed(stdout)).toContain(squeezed(line));
});

test.each(pages)("the links in %s lead somewhere", (page) => {
  const prose = textOf(page).replace(/^```.*?^```/gms, "");
  const broken = Array.from(prose.matchAll(/]\((?!https?:)([^)#]*)(?:#([^)]*))?\)/g)).filter(([, path, anchor]) => {
    const target = path ? join(dirname(page), path) : page;
    if (!existsSync(target) || !anchor) return !existsSync(target);
    const headings = Array.from(textOf(target).matchAll(/^#+ (.*)/gm), ([, words]) => words.toLowerCase());
    return !headings.some((words) => words.replace(/[^\w -]/g, "").replaceAll(" ", "-") === anchor);
  });
  expect(broken.map(([link]) => link)).toEqual([]);
});

test("the README lists every page", () => {
  expect(pages.slice(1).filter((page) => !textOf("README.md").includes(`(${page})`))).toEqual([]);
});
