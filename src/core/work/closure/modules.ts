import { readFileSync } from "node:fs";
import { createRequire } from "node:module";
import { isAbsolute } from "node:path";
import { loadParser } from "#parser";
import { getOrMake } from "../../model/collections.js";
import { digest128 } from "./code.js";

// Loading a module would run it, and a step may import one for just that. So its file counts, and is only read.

const RELATIVE_IMPORT = /\b(?:from|import|require)\s*\(?\s*["'](\.\.?\/[^"']+)["']/g;
const ENVIRONMENT = /\bprocess\s*\.\s*env\s*(?:\.|\[\s*["'])\s*(\w+)/g;
const FS_IMPORT = /["'](node:)?fs(\/promises)?["']/;

/** A file of the user's, with those that it imports in turn. */
export interface UsersModule {
  readonly digest: string;
  readonly files: readonly string[];
  /** Those of the environment that they name. */
  readonly variables: readonly string[];
  readonly readsFiles: boolean;
}

/** By path. A process loads a module once. */
const modules = new Map<string, UsersModule>();

function withoutComments(source: string): string {
  try {
    const tokens = loadParser().tokenizer(source, { ecmaVersion: "latest", allowHashBang: true });
    return Array.from(tokens, ({ start, end }) => source.slice(start, end)).join(" ");
  } catch {
    // JSX, say.
    return source;
  }
}

function resolve(name: string, importer: string): string | undefined {
  try {
    return createRequire(importer).resolve(name);
  } catch {
    return undefined;
  }
}

/** Nothing, for a package or a file that is not found. */
export function moduleAt(name: string, importer: string): UsersModule | undefined {
  const path = /^[./#]/.test(name) || isAbsolute(name) ? resolve(name, importer) : undefined;
  if (path === undefined) return undefined;
  return getOrMake(modules, path, () => {
    const [files, texts] = [new Set([path]), [] as string[]];
    for (const file of files) {
      const text = withoutComments(readFileSync(file, "utf8"));
      texts.push(text);
      for (const [, each] of text.matchAll(RELATIVE_IMPORT)) files.add(resolve(each, file) ?? file);
    }
    const all = texts.join("\n");
    const variables = Array.from(all.matchAll(ENVIRONMENT), ([, name]) => name);
    return { digest: digest128(JSON.stringify(texts)), files: [...files], variables, readsFiles: FS_IMPORT.test(all) };
  });
}
