// One look at a tree that has not changed, against reading and hashing the same files by a list that is known already.
import { createHash } from "node:crypto";
import { mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { open } from "../dist/index.js";
import { count, duration, printTable, ratio } from "./support/table.mjs";
import { bestOf } from "./support/timing.mjs";

const table = [];
for (const size of [100, 1000, 10_000]) {
  const root = mkdtempSync(join(tmpdir(), "reliance-probes-"));
  const paths = Array.from({ length: size }, (_, at) => join(root, `src/${at % 10}/${Math.floor(at / 100)}/${at}.ts`));
  for (const path of paths) {
    mkdirSync(dirname(path), { recursive: true });
    writeFileSync(path, path.repeat(40));
  }
  writeFileSync(join(root, ".gitignore"), "node_modules\n*.log\n");
  const ledger = await open(":memory:", { root });
  await ledger.record({ id: "sources", kind: "observation", probe: { type: "tree", globs: ["**/*.ts"] } });
  const lookMs = await bestOf(() => ledger.recheck(), { forMs: 1000 });
  const hashMs = await bestOf(
    () => paths.map((path) => createHash("sha256").update(readFileSync(path)).digest("hex")),
    { forMs: 300 },
  );
  table.push({ Files: count(size), "One look": duration(lookMs), "Against hashing alone": ratio(lookMs / hashMs) });
  await ledger.close();
  rmSync(root, { recursive: true });
}
printTable(table);
