import { randomUUID } from "node:crypto";
import { join } from "node:path";
import fc from "fast-check";
import { expect, test } from "vitest";
import { open } from "../../src/index.js";
import { scratch } from "../support/given.js";
import { openDatabase } from "../support/sqlite.js";
import { histories } from "./histories.js";
import { AS_SYSTEM, everyRead, expectEqual, play } from "./play.js";
import { runs } from "./runs.js";

const openFile = (file: string) => open(file, { ...AS_SYSTEM, synchronous: "off" });

async function readAgain(file: string) {
  const ledger = await openFile(file);
  await ledger.close();
  return everyRead(ledger);
}

function hasSnapshot(file: string): boolean {
  const db = openDatabase(file);
  const row = db.prepare("SELECT 1 FROM snapshots").get();
  db.close();
  return row !== undefined;
}

test("replay equals the live view: on opening again, at every position, and in a handle that follows", () => {
  const folder = scratch();
  const property = fc.asyncProperty(histories, async (history) => {
    const file = join(folder, randomUUID());
    const [live, follower] = [await openFile(file), await openFile(file)];
    const past = [everyRead(live)];
    for (const step of history) {
      await play(live, step);
      past[live.seq] = everyRead(live);
      await follower.sync();
      expectEqual(everyRead(follower), past[live.seq]);
    }
    for (const then of past) expectEqual(everyRead(await live.at(then.seq)), then);
    await Promise.all([live.close(), follower.close()]);
    expect(hasSnapshot(file)).toBe(false);
    expectEqual(await readAgain(file), past.at(-1));
  });
  return fc.assert(property, runs(60));
});

test("a ledger opened from a snapshot reads the same, and goes on the same", () => {
  const folder = scratch();
  // Enough events that closing saves a snapshot.
  const padding = Array.from({ length: 201 }, (_, data) => ({ op: "put", id: "padding", kind: "observation", data }));
  const property = fc.asyncProperty(histories, fc.nat(), async (history, pick) => {
    const file = join(folder, randomUUID());
    const cut = pick % history.length;
    const [first, unbroken] = [await openFile(file), await open(":memory:", AS_SYSTEM)];
    for (const ledger of [first, unbroken]) {
      for (const step of history.slice(0, cut + 1)) await play(ledger, step);
      await ledger.apply(padding);
    }
    await first.close();
    expect(hasSnapshot(file)).toBe(true);

    const second = await openFile(file);
    expectEqual(everyRead(second), everyRead(first));
    for (const step of history.slice(cut + 1)) expectEqual(await play(second, step), await play(unbroken, step));
    await second.close();
    expectEqual(await readAgain(file), everyRead(second));
  });
  return fc.assert(property, runs(80));
});
