// Runs each benchmark in a process of its own, so that none inherits another's heap or compiled code.
//   npm run bench                  all of them
//   npm run bench -- repair memory only these
import { spawnSync } from "node:child_process";
import { readdirSync } from "node:fs";
import { cpus, totalmem } from "node:os";
import { basename, join } from "node:path";

const all = readdirSync(import.meta.dirname)
  .filter((file) => file.endsWith(".mjs") && file !== "run.mjs")
  .map((file) => basename(file, ".mjs"));
const named = process.argv.slice(2).map((name) => basename(name, ".mjs"));
const unknown = named.find((name) => !all.includes(name));
if (unknown) {
  console.error(`There is no benchmark "${unknown}". Choose from: ${all.join(", ")}.`);
  process.exit(2);
}

console.log(`Node ${process.version}, ${cpus().length} × ${cpus()[0].model}, ${Math.round(totalmem() / 2 ** 30)} GB`);
for (const name of named.length > 0 ? named : all) {
  console.log(`\n## ${name}\n`);
  const file = join(import.meta.dirname, `${name}.mjs`);
  const { status } = spawnSync(process.execPath, ["--expose-gc", file], { stdio: "inherit" });
  if (status !== 0) {
    console.error(`The benchmark "${name}" failed.`);
    process.exitCode = 1;
  }
}
