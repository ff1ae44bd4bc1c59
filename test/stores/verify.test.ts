import { expect, onTestFinished, test, vi } from "vitest";
import { Engine } from "../../src/core/engine/engine.js";
import { connect } from "../../src/core/history/connect.js";
import { toSnapshot } from "../../src/core/state/snapshot.js";
import { load } from "../../src/core/writer/load.js";
import { open } from "../../src/index.js";
import { cli } from "../support/cli.js";
import { given, opened } from "../support/given.js";
import { note, onDurableStores, PADDING, tamper } from "./places.js";

async function withSnapshot(location: string): Promise<string> {
  await using ledger = await open(location);
  await ledger.apply([...PADDING, { op: "budget", name: "usd", limit: 5 }]);
  return location;
}

/** Saves a snapshot that passes its checksum, and is wrong. */
async function falsify(location: string, change): Promise<void> {
  const store = await (await connect(location, { synchronous: "full" })).store("default");
  const { view, position } = await load(store);
  change(view);
  await store.snapshots.save({ ...position, ...toSnapshot(view) });
  await store.close();
}

onDurableStores((fresh) => {
  test("a sound ledger verifies, while others write and redact", async () => {
    const location = await withSnapshot(await fresh());
    const [ledger, other] = [await opened(location), await opened(location)];
    await ledger.retract("padding-0");
    expect(await ledger.verify()).toEqual({ ok: true, seq: 2, items: 201, snapshot: 1, problems: [] });
    const [found] = await Promise.all([ledger.verify(), other.redact("padding-1"), ledger.record(note("a"))]);
    expect(found.problems).toEqual([]);
  });

  test.each([
    ["padding-7", (view) => view.records.set(7, { ...view.records.get(7), text: "wrong" })],
    ["padding-7", (view) => view.columns.status.values.fill(0, 7, 8)],
    ["usd", (view) => view.tables.budgets.clear()],
  ])("a snapshot that is wrong about %s is found, and replaced", async (name, change) => {
    const location = await withSnapshot(await fresh());
    await falsify(location, change);
    const misled = await open(location);
    expect((await misled.verify()).problems).toEqual([
      `The snapshot differs from history in "${name}". It has been replaced.`,
      `The open view differs from history in "${name}". Open the ledger again.`,
    ]);
    await misled.apply(PADDING.map((command) => ({ ...command, id: `more ${command.id}` })));
    await misled.close();
    expect(await (await opened(location)).verify()).toMatchObject({ ok: true, snapshot: 1 });
  });

  test("a snapshot shows that the end of history is lost", async () => {
    const location = await withSnapshot(await fresh());
    await tamper(location, "DELETE FROM history");
    expect((await (await opened(location)).verify()).problems).toEqual([
      "History ends at seq 0 and seems cut short: the snapshot is at seq 1. It has been replaced.",
    ]);
  });

  test("the verb exits with 1 for a damaged snapshot, and for a damaged event behind a sound one", async () => {
    const location = await withSnapshot(await fresh());
    const verify = () => cli().run(["verify", "--db", location]);
    await tamper(location, "UPDATE snapshots SET checksum = 1");
    expect(verify()).toMatchObject({ status: 1, stdout: "The snapshot is damaged. It has been replaced.\n" });
    expect(verify()).toMatchObject({ status: 0, stdout: expect.stringContaining("The snapshot at seq 1") });
    await tamper(location, "UPDATE history SET checksum = 1");
    expect(verify()).toMatchObject({ status: 1, stdout: expect.stringContaining("damaged at seq 1") });
  });
});

test("an engine that errs in replay too is found out", async () => {
  const broken = vi.spyOn(Engine.prototype, "reviewLinks").mockImplementation(() => {});
  onTestFinished(() => broken.mockRestore());
  const ledger = await given({ a: [], b: [["a"]], c: [["b"]] });
  await ledger.revise("a", { text: "new" });
  expect((await ledger.verify()).problems).toEqual([expect.stringContaining('wrong status for "b", "c"')]);
});
