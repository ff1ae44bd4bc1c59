import { readFileSync } from "node:fs";
import { join } from "node:path";
import { gunzipSync } from "node:zlib";
import { expect, test } from "vitest";
import { opened } from "../support/given.js";
import { sharedData } from "../support/needs.js";

const metamath = sharedData("metamath");
const debian = sharedData("debian");

async function load(folder: string, name: string) {
  const read = (ending: string) => gunzipSync(readFileSync(join(folder, `${name}.${ending}.gz`))).toString();
  const ledger = await opened();
  const lines = read("jsonl").trim().split("\n");
  const born = await ledger.apply(lines.map((line) => JSON.parse(line)));
  return { ledger, born, answers: JSON.parse(read("expected.json")) };
}

/** Retracts the ids, checks that confirming them restores exactly what fell, and returns what was reopened. */
async function reopenedBy(ledger, ids: string[]) {
  const { reopened } = await ledger.apply(ids.map((id) => ({ op: "retract", id })));
  const { restored } = await ledger.apply(ids.map((id) => ({ op: "confirm", id })));
  expect(restored.toSorted()).toEqual([...ids, ...reopened].sort());
  return reopened;
}

test.skipIf(!metamath)("set.mm: retracting an axiom reopens the theorems that metamath says use it", async () => {
  const { ledger, born, answers } = await load(metamath, "set");
  expect([born.changed.length, born.reopened.length, Object.keys(answers).length]).toEqual([39_137, 0, 7]);
  for (const [id, users] of Object.entries<string[]>(answers)) {
    expect((await reopenedBy(ledger, [id])).toSorted(), id).toEqual(users.toSorted());
  }
});

test.skipIf(!debian)(
  "Debian: retracting packages reopens those that dose-distcheck can no longer install",
  async () => {
    const { ledger, born, answers } = await load(debian, "bookworm");
    expect([born.changed.length, born.reopened.length, answers.length]).toEqual([64_274, 449, 13]);
    const packages = new Set(ledger.items({ kind: "artifact" }).map(({ id }) => id));
    for (const { retract, reopened } of answers) {
      const broken = (await reopenedBy(ledger, retract)).filter((id) => packages.has(id));
      expect(broken.toSorted(), retract.join()).toEqual(reopened.toSorted());
    }
  },
);
