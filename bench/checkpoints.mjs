// Times `reliance checkpoint` as a whole process, on the clock, in a repository of committed files of about 10 kB each.
// The control is `git add` into an empty index, which reads and hashes the same files, and has to store none.
// A first checkpoint starts with no vault, from loose objects and from packed ones. A later one follows a single edit.
import { mkdirSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { BIN, nodeTimed, repository } from "./support/hooks.mjs";
import { withFolder } from "./support/processes.mjs";
import { prose } from "./support/prose.mjs";
import { count, duration, printTable, ratio } from "./support/table.mjs";
import { median } from "./support/timing.mjs";

const [FILES, ROUNDS] = [Number(process.argv[2] ?? 5000), 3];

await withFolder((folder) => {
  const text = prose();
  for (let n = 0; n < FILES; n++) {
    mkdirSync(join(folder, `${n % 500}`), { recursive: true });
    writeFileSync(join(folder, `${n % 500}/${n}.txt`), text(10_000));
  }
  const git = repository(folder);
  function round(number) {
    for (const name of [".git/reliance", ".git/index"]) rmSync(join(folder, name), { recursive: true, force: true });
    const began = performance.now();
    git("add", "-A");
    const control = performance.now() - began;
    const first = nodeTimed(folder, [BIN, "checkpoint", `first-${number}`]).clock;
    writeFileSync(join(folder, "0/0.txt"), text(10_000));
    return { control, first, later: nodeTimed(folder, [BIN, "checkpoint", `later-${number}`]).clock };
  }
  const rows = ["loose", "packed"].map((Objects) => {
    if (Objects === "packed") git("-c", "pack.window=0", "gc", "-q");
    const rounds = Array.from({ length: ROUNDS }, (_, n) => round(Objects + n));
    const [control, first, later] = ["control", "first", "later"].map((key) => median(rounds.map((each) => each[key])));
    const cell = (ms) => `${duration(ms)} (${ratio(ms / control)})`;
    return { Files: count(FILES), Objects, "`git add`": duration(control), First: cell(first), Later: cell(later) };
  });
  printTable(rows);
});
