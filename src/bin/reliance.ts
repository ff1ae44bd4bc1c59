#!/usr/bin/env node
// Starts the bundled command line from V8's code cache. Hooks start it for every tool call, and compiling is most of that.
import type * as program from "../cli/program.js";

/** The bundles' files, which `scripts/bundle.mjs` names after their content, so that no cache can outlive them. */
declare const BUNDLES: { cli: string; hook: string };

// An `import` of one of Node's modules would also load all that it otherwise loads on demand.
const { readFileSync, renameSync, writeFileSync } = process.getBuiltinModule("node:fs");
const { createRequire } = process.getBuiltinModule("node:module");
const { Script } = process.getBuiltinModule("node:vm");

const args = process.argv.slice(2);
const isPlainHook = /^hook(?:\0--(?:host|db|name|judge)\0[^\0]+)*$/.test(args.join("\0"));
const filename = `${import.meta.dirname}/${isPlainHook ? BUNDLES.hook : BUNDLES.cli}`;
const cache = `${filename}.${process.arch}-${process.versions.v8}.cache`;

/** The cache only saves time, so it may be missing, and its folder may be read-only. */
function ifPossible<T>(work: () => T): T | undefined {
  try {
    return work();
  } catch {
    return undefined;
  }
}

const script = new Script(readFileSync(filename, "utf8"), {
  filename,
  cachedData: ifPossible(() => readFileSync(cache)),
});
const bundle = { exports: {} as typeof program };
script.runInThisContext()(bundle, createRequire(import.meta.url), import.meta);
process.exitCode = await bundle.exports.main(args);

// After the verb, so that the functions which it ran are in it.
if (script.cachedDataRejected !== false) {
  ifPossible(() => {
    writeFileSync(`${cache}.${process.pid}`, script.createCachedData());
    renameSync(`${cache}.${process.pid}`, cache);
  });
}
