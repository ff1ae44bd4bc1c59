#!/usr/bin/env node
// Starts the bundled command line from V8's code cache. Hooks start it for every tool call, and compiling is most of that.
import type * as program from "../cli/program.js";

/** The bundle's file, which `scripts/bundle.mjs` names after its content, so that no cache can outlive it. */
declare const BUNDLE: string;

// An `import` of one of Node's modules would also load all that it otherwise loads on demand.
const { readFileSync, renameSync, writeFileSync } = process.getBuiltinModule("node:fs");
const { createRequire } = process.getBuiltinModule("node:module");
const { Script } = process.getBuiltinModule("node:vm");

const filename = `${import.meta.dirname}/${BUNDLE}`;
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
process.exitCode = await bundle.exports.main(process.argv.slice(2));

// After the verb, so that the functions which it ran are in it.
if (script.cachedDataRejected !== false) {
  ifPossible(() => {
    writeFileSync(`${cache}.${process.pid}`, script.createCachedData());
    renameSync(`${cache}.${process.pid}`, cache);
  });
}
