#!/usr/bin/env node
// Starts the bundled command line from V8's code cache. Hooks start it for every tool call, and compiling is most of that.

/** The bundles' files, which `scripts/bundle.mjs` names after their content, so that no cache can outlive them. */
declare const BUNDLES: { cli: string; hook: string; shortcut: string };

// An `import` of one of Node's modules would also load all that it otherwise loads on demand.
const { existsSync, mkdirSync, readFileSync, renameSync, writeFileSync } = process.getBuiltinModule("node:fs");
const { createRequire } = process.getBuiltinModule("node:module");
const { pathToFileURL } = process.getBuiltinModule("node:url");
const { Script } = process.getBuiltinModule("node:vm");

/** This folder is a package of its own, in CommonJS, so names are resolved from the one above it. */
const importMeta = {
  get url() {
    return pathToFileURL(__filename).href;
  },
  resolve: (name: string) => pathToFileURL(createRequire(__dirname).resolve(name)).href,
};

/** A checkout's build has a folder for caches. An install has none: it may be shared, or checked against its package. */
function cacheFolder(): string {
  const own = `${__dirname}/caches`;
  if (existsSync(own)) return own;
  const { XDG_CACHE_HOME, LOCALAPPDATA } = process.env;
  return `${XDG_CACHE_HOME || LOCALAPPDATA || `${process.getBuiltinModule("node:os").homedir()}/.cache`}/reliance-graph`;
}

/** The cache only saves time, so it may be missing, and its folder may be read-only. */
function ifPossible<T>(work: () => T): T | undefined {
  try {
    return work();
  } catch {
    return undefined;
  }
}

/**
 * A cache holds only the functions that have run, which is what makes it quick to load. So its first line names the
 * kinds of `work` that it has seen, such as a verb, and it is written again after any other.
 */
function load(bundle: string, work: string) {
  const [filename, folder] = [`${__dirname}/${bundle}`, ifPossible(cacheFolder)];
  const cache = `${folder}/${bundle}.${process.arch}-${process.versions.v8}.cache`;
  const stored = folder ? ifPossible(() => readFileSync(cache)) : undefined;
  const lineEnd = stored?.indexOf("\n") ?? 0;
  const script = new Script(readFileSync(filename, "latin1"), { filename, cachedData: stored?.subarray(lineEnd + 1) });
  const known = stored && !script.cachedDataRejected ? stored.toString("utf8", 0, lineEnd).split(" ") : [];
  function save(into: string): void {
    mkdirSync(into, { recursive: true, mode: 0o700 });
    const line = Buffer.from(`${[...known, work].join(" ")}\n`);
    writeFileSync(`${cache}.${process.pid}`, Buffer.concat([line, script.createCachedData()]));
    renameSync(`${cache}.${process.pid}`, cache);
  }
  if (folder && !known.includes(work)) process.once("beforeExit", () => ifPossible(() => save(folder)));
  const module = { exports: Object({}) };
  script.runInThisContext()(module, require, importMeta);
  return module.exports;
}

const args = process.argv.slice(2);
const isPlainHook = /^hook(?:\0--(?:host|db|name|judge|install)\0[^\0]+)*$/.test(args.join("\0"));
const running: Promise<number> = isPlainHook
  ? load(BUNDLES.shortcut, "hook").startHook(args, (event: string) => load(BUNDLES.hook, event))
  : load(BUNDLES.cli, /^[a-z]{0,12}/.exec(args[0] ?? "")?.[0] ?? "").main(args);
// A verb that waits for what can no longer happen must not pass for a success.
process.once("exit", () => {
  process.exitCode ??= 13;
});
running.then((code) => {
  process.exitCode = code;
});
