import { mkdirSync, readdirSync, readFileSync, symlinkSync } from "node:fs";
import { join, resolve } from "node:path";
import { scratch } from "../support/given.js";

const names = readdirSync("docs", { recursive: true, encoding: "utf8" }).filter((name) => name.endsWith(".md"));

export const PAGES = ["README.md", "CHANGELOG.md", "bench/README.md", ...names.map((name) => `docs/${name}`)];

export const textOf = (page) => readFileSync(page, "utf8");

/** A page's fenced blocks, in order. `info` is what follows the opening fence. */
export const blocksOf = (page) =>
  Array.from(textOf(page).matchAll(/^```(.*)\n([\s\S]*?)^```/gm), ([, info, code]) => ({ info, code }));

/** An empty folder in which the package is installed, with those that the examples import. `ai` picks the AI SDK's version. */
export function project(ai: "ai" | "ai7" = "ai"): string {
  const folder = scratch();
  mkdirSync(join(folder, "node_modules"));
  symlinkSync(resolve("."), join(folder, "node_modules", "reliance-graph"));
  symlinkSync(resolve("node_modules", ai), join(folder, "node_modules", "ai"));
  for (const name of ["@a2a-js", "express", "zod"])
    symlinkSync(resolve("node_modules", name), join(folder, "node_modules", name));
  return folder;
}
