import { lstat, readFile } from "node:fs/promises";
import { join, relative, sep } from "node:path";
import ignore, { type Ignore } from "ignore";
import { isWithin } from "../../platform/location.js";
import { ifMissing } from "./paths.js";

/** A line of the `.gitignore` in `prefix`, as the top folder's file would have to say it. */
function rebase(line: string, prefix: string): string {
  const negation = line.startsWith("!") ? "!" : "";
  const pattern = line.slice(negation.length);
  const anchored = pattern.trimEnd().slice(0, -1).includes("/");
  const folder = prefix.replace(/[\\*?[\]]/g, "\\$&");
  return `${negation}/${folder}${anchored ? pattern.replace(/^\//, "") : `**/${pattern}`}`;
}

async function readPatterns(top: string, prefix: string): Promise<string[]> {
  const path = join(top, prefix, ".gitignore");
  if (!(await lstat(path).catch(ifMissing))?.isFile()) return [];
  const lines = new TextDecoder().decode(await readFile(path)).split(/\r?\n/);
  return lines.filter((line) => line.trim() !== "" && !line.startsWith("#")).map((line) => rebase(line, prefix));
}

/**
 * Whether the `.gitignore` files at and below `top` leave a path out. Each is read when first needed.
 * globby's own option would walk every ignored folder, and follow links out of the project, to find them.
 */
export function gitignoreOf(top: string): (path: string, isFolder: boolean) => Promise<boolean> {
  const known = new Map<string, Promise<Ignore>>();

  async function extend(inherited: Promise<Ignore> | undefined, prefix: string): Promise<Ignore> {
    const rules = (await inherited) ?? ignore({ ignorecase: false, allowRelativePaths: true });
    const patterns = await readPatterns(top, prefix);
    if (patterns.length === 0) return rules;
    return ignore({ ignorecase: false, allowRelativePaths: true }).add(rules).add(patterns);
  }

  return async (path, isFolder) => {
    if (path === top || !isWithin(top, path)) return false;
    let rules: Promise<Ignore> | undefined;
    let prefix = "";
    for (const step of relative(top, path).split(sep)) {
      rules = known.get(prefix) ?? extend(rules, prefix);
      known.set(prefix, rules);
      prefix += `${step}/`;
    }
    return (await rules)?.ignores(isFolder ? prefix : prefix.slice(0, -1)) ?? false;
  };
}
