import { join } from "node:path";
import fc from "fast-check";
import { expect, test, vi } from "vitest";
import { importLedger, ledgers, open, salvageLedger } from "../../src/index.js";
import { histories } from "../properties/histories.js";
import { AS_SYSTEM, play } from "../properties/play.js";
import { runs } from "../properties/runs.js";
import { cli } from "../support/cli.js";
import { opened, scratch, statuses } from "../support/given.js";
import { exported, note, onDurableStores, tamper } from "./places.js";

/** As a release that wrote on after a restore left it: seq 3 and 4 are gone, and what followed them is there. */
async function withGap(location: string) {
  await using ledger = await open(location);
  await ledger.record(note("rule"));
  await ledger.record(note("other"));
  await ledger.record(note("lost"));
  await ledger.revise("rule", { text: "Second." });
  await ledger.revise("rule", { data: "Third." });
  await ledger.effect({ id: "pay", reliesOn: ["lost"], cost: { usd: 5 }, run: () => "receipt" });
  await ledger.retract("other");
  await tamper(location, "DELETE FROM history WHERE seq IN (3, 4)");
  return ledger;
}

onDurableStores((fresh) => {
  test("what follows a gap is kept if it fits, and no payment that is known of runs again", async () => {
    const location = await fresh();
    const original = await withGap(location);
    const before = await tamper(location, "SELECT * FROM history ORDER BY seq");
    await expect(open(location)).rejects.toThrow("reliance salvage");

    const report = await salvageLedger(location);
    expect(await ledgers(location)).toHaveLength(1);
    expect(report).toMatchObject({
      seq: 8,
      kept: 4,
      leftOut: [
        { seq: 3, upTo: 4, cause: "missing" },
        { seq: 5, cause: "misfit", reason: 'It makes version 3 of "rule", which is at version 1.' },
        { seq: 6, cause: "misfit", reason: 'It names "lost", which is lost.', transaction: { seq: 6 } },
      ],
      disputed: ["rule"],
      groundless: ["pay"],
    });
    expect(await salvageLedger(location, { toName: "saved" })).toEqual(report);
    expect(await tamper(location, "SELECT * FROM history WHERE ledger = 1 ORDER BY seq")).toEqual(before);

    const saved = await opened(location, { name: "saved" });
    expect(statuses(saved)).toMatchObject({ rule: "disputed", other: "retracted" });
    await expect(saved.complete()).rejects.toThrow('Stale effects: "pay"');
    expect(saved.status().budgets).toMatchObject([{ name: "usd", spent: 5 }]);
    const run = vi.fn();
    expect([await saved.effect({ id: "pay", run }), saved.key("pay")]).toEqual(["receipt", original.key("pay")]);
    expect(run).not.toHaveBeenCalled();
    await using copy = await importLedger(":memory:", saved.export());
    expect([(await saved.verify()).problems, statuses(copy)]).toEqual([[], statuses(saved)]);
    await saved.confirm("rule");
    await saved.reaffirm("pay", { reliesOn: ["rule"] });
    await saved.complete();
    await expect(salvageLedger(location, { toName: "saved" })).rejects.toMatchObject({ code: "exists" });
  });

  test.each([
    ["in the middle", "UPDATE history SET checksum = 1 WHERE seq = 2", 2, ["a", "c"]],
    ["at the end", "UPDATE history SET body = 'x' WHERE seq = 3", 3, ["a", "b"]],
    ["that lacks a part", "UPDATE history SET parts = 2 WHERE seq = 1", 1, ["b", "c"]],
  ])("a damaged transaction %s is the only one left out", async (_, statement, seq, ids) => {
    const [location, to] = [await fresh(), join(scratch(), "saved.db")];
    const ledger = await opened(location);
    for (const id of ["a", "b", "c"]) await ledger.record(note(id));
    await tamper(location, statement);
    const leftOut = [{ seq, upTo: seq, cause: "unreadable" }];
    expect(await salvageLedger(location, { to })).toEqual({ seq: 3, kept: 2, leftOut, disputed: [], groundless: [] });
    expect(Object.keys(statuses(await opened(to)))).toEqual(ids);
  });
});

test("an effect that two joined histories both began keeps the outcome that it happened", async () => {
  const [file, to] = [join(scratch(), "ledger.db"), join(scratch(), "saved.db")];
  const [paid, misled] = [await opened(file), await opened(file, { name: "misled" })];
  await paid.effect({ id: "pay", run: () => "receipt" });
  await misled.effect({ id: "pay", run: () => Promise.reject(new Error("Timed out.")) }).catch(() => {});
  await tamper(file, "UPDATE history SET ledger = 1, seq = seq + 2 WHERE ledger = 2");
  expect((await salvageLedger(file, { to })).leftOut.map(({ seq }) => seq)).toEqual([3, 4]);
  expect((await opened(to)).get("pay")).toMatchObject({ phase: "done", result: "receipt" });
});

test("a sound ledger is copied exactly, and a leap that no history makes is refused", async () => {
  const [file, to] = [join(scratch(), "ledger.db"), join(scratch(), "saved.db")];
  const ledger = await opened(file);
  await ledger.record(note("a"));
  expect(await salvageLedger(file, { to })).toEqual({ seq: 1, kept: 1, leftOut: [], disputed: [], groundless: [] });
  expect(await exported(await opened(to))).toBe(await exported(ledger));
  await tamper(file, "UPDATE history SET seq = 1e12");
  await expect(salvageLedger(file)).rejects.toMatchObject({ code: "limit" });
});

test("whichever transaction of a random history is lost, the salvage verifies and accounts for each position", () => {
  const property = fc.asyncProperty(histories, fc.nat(), async (history, pick) => {
    const file = join(scratch(), "ledger.db");
    await using ledger = await open(file, { ...AS_SYSTEM, synchronous: "off" });
    for (const step of history) await play(ledger, step);
    fc.pre(ledger.seq > 1);
    await tamper(file, `DELETE FROM history WHERE seq = ${1 + (pick % (ledger.seq - 1))}`);
    const { kept, leftOut } = await salvageLedger(file, { toName: "saved" });
    await using saved = await open(file, { name: "saved" });
    expect(await saved.verify()).toMatchObject({ problems: [], seq: ledger.seq });
    expect(kept + leftOut.length).toBe(ledger.seq);
  });
  return fc.assert(property, runs(30));
});

test("the verb says what is left out, and writes only when told where", async () => {
  const { ok, json, db } = cli();
  await withGap(db);
  const printed = ok(["salvage"]);
  expect(printed).toMatch(/^Would keep 4 of 8 transactions\./);
  expect(printed).toContain("seq 3 to 4: missing");
  expect(printed).toMatch(/seq 6, by user at .*"pay".*: It names "lost"/);
  expect(ok(["salvage", "--to", "saved.db"])).toMatch(/^Kept 4 of 8/);
  expect(json(["verify", "--db", "saved.db"])).toMatchObject({ ok: true, seq: 8 });
});
