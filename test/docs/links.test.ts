import { existsSync } from "node:fs";
import { dirname, join, relative } from "node:path";
import { expect, test } from "vitest";
import { PAGES, textOf } from "./pages.js";

const INDEX = "docs/README.md";
const proseOf = (page) => textOf(page).replace(/^```.*?^```/gms, "");

test.each(PAGES)("the links in %s lead somewhere", (page) => {
  const links = Array.from(proseOf(page).matchAll(/]\((?!https?:)([^)#]*)(?:#([^)]*))?\)/g));
  const broken = links.filter(([, path, anchor]) => {
    const target = path ? join(dirname(page), path) : page;
    if (!existsSync(target) || !anchor) return !existsSync(target);
    const headings = Array.from(proseOf(target).matchAll(/^#+ (.*)/gm), ([, words]) => words.toLowerCase());
    return !headings.some((words) => words.replace(/[^\w -]/g, "").replaceAll(" ", "-") === anchor);
  });
  expect(broken.map(([link]) => link)).toEqual([]);
});

test("the index lists every page", () => {
  const others = PAGES.filter((page) => page.startsWith("docs/") && page !== INDEX);
  expect(others.filter((page) => !textOf(INDEX).includes(`(${relative("docs", page)})`))).toEqual([]);
});

test.each(["docs/architecture.md", "docs/format.md"])("the files that %s names exist", (page) => {
  const paths = Array.from(proseOf(page).matchAll(/`([\w.-]+\/[\w./-]*)`/g), ([, path]) => path);
  const missing = paths.filter((path) => !path.startsWith("../") && !existsSync(path) && !existsSync(`src/${path}`));
  expect(paths).not.toEqual([]);
  expect(missing).toEqual([]);
});
