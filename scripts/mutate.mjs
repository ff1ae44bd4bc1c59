// Breaks a copy of the source in one way at a time, and checks that the property meant to notice does fail.
//   node scripts/mutate.mjs                     every property
//   node scripts/mutate.mjs "whatIf" "replay"   those whose names begin so
import { spawnSync } from "node:child_process";
import { cpSync, mkdtempSync, readFileSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { basename, join } from "node:path";
import { MUTATIONS, misplaced } from "./mutations.mjs";

const unfit = misplaced();
if (unfit.length > 0) throw new Error(unfit.join("\n"));

const root = join(import.meta.dirname, "..");
const copy = mkdtempSync(join(tmpdir(), "reliance-mutant-"));

/** The results of the properties under `path` whose names begin with `words`. */
function runProperties(path, words) {
  const report = join(copy, "report.json");
  rmSync(report, { force: true });
  const vitest = ["node_modules/vitest/vitest.mjs", "run", path, "--testNamePattern", `^(${words})`];
  const env = { ...process.env, PROPERTY_SHRINK: "no" };
  spawnSync(process.execPath, [...vitest, "--testTimeout=600000", "--reporter=json", `--outputFile=${report}`], {
    cwd: copy,
    env,
  });
  const { testResults } = JSON.parse(readFileSync(report, "utf8"));
  for (const { name, message } of testResults) if (message) throw new Error(`${name} did not load: ${message}`);
  return testResults.flatMap(({ name, assertionResults }) => assertionResults.map((one) => ({ ...one, file: name })));
}

function isCaught(testFile, property, [path, from, to]) {
  const file = join(copy, "src/core", path);
  const source = readFileSync(file, "utf8");
  writeFileSync(file, source.replace(from, to));
  const results = runProperties(testFile, property);
  writeFileSync(file, source);
  // A test that ran out of time has shown nothing.
  return results.some(({ failureMessages }) => failureMessages.some((message) => message.includes("Property failed")));
}

try {
  for (const path of ["src", "loaders", "test/oracle", "test/support", "package.json", "vitest.config.ts"]) {
    cpSync(join(root, path), join(copy, path), { recursive: true });
  }
  const filter = (path) => !basename(path).includes("boundary");
  cpSync(join(root, "test/properties"), join(copy, "test/properties"), { recursive: true, filter });
  symlinkSync(join(root, "node_modules"), join(copy, "node_modules"));

  const chosen = runProperties("test/properties", process.argv.slice(2).join("|"));
  const unbroken = chosen.filter(({ status }) => status !== "skipped");
  if (unbroken.length === 0) throw new Error("No property has such a name.");
  for (const { title, status } of unbroken) {
    if (status !== "passed") throw new Error(`"${title}" fails before anything is broken.`);
    if (!Object.keys(MUTATIONS).some((words) => title.startsWith(words))) throw new Error(`Nothing breaks "${title}".`);
  }
  console.log("| Fault | Property | Result |\n| --- | --- | --- |");
  for (const [property, mutations] of Object.entries(MUTATIONS)) {
    const file = unbroken.find(({ title }) => title.startsWith(property))?.file;
    if (!file && process.argv.length > 2) continue;
    if (!file) throw new Error(`There is no property "${property}…".`);
    for (const [fault, ...edit] of mutations) {
      const caught = isCaught(file, property, edit);
      console.log(`| ${fault} | ${property}… | ${caught ? "caught" : "SURVIVED"} |`);
      if (!caught) process.exitCode = 1;
    }
  }
} finally {
  rmSync(copy, { recursive: true });
}
