// Writes until its input ends, and prints the name and the position of each write once it is acknowledged.
import { writeSync } from "node:fs";
import { open } from "../../dist/index.js";

const [location, worker] = process.argv.slice(2);
let isWanted = true;
process.stdin.on("end", () => (isWanted = false)).resume();

const ledger = await open(location);
for (let count = 0; isWanted; count++) {
  const name = `${worker}/${count}`;
  // Unlike a repeated `record`, a repeated `spend` would show.
  const { seq } = await ledger.apply([
    { op: "record", id: name, kind: "observation", text: name },
    { op: "spend", name, amount: 1 },
  ]);
  writeSync(1, `${name} ${seq}\n`);
}
await ledger.close();
