import { copyFileSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, onTestFinished, test } from "vitest";
import { event } from "../../src/core/model/event-schema.js";
import { FORMAT } from "../../src/core/model/events.js";
import { importLedger, renderSlice } from "../../src/index.js";
import { opened, scratch } from "../support/given.js";

const formats = readdirSync("fixtures").filter((name) => name.startsWith("format-"));
const textOf = (format, name) => readFileSync(join("fixtures", format, name), "utf8");

test("the present format has fixtures, and they use every event", () => {
  const lines = textOf(`format-${FORMAT}`, "export.jsonl").trim().split("\n");
  const used = new Set(lines.flatMap((line) => JSON.parse(line).type ?? []));
  expect(used).toEqual(new Set(event.unwrap().options.map(({ shape }) => shape.type.value)));
});

describe.each(formats)("%s", (format) => {
  const [expected, slice, result] = ["expected", "slice", "result"].map((name) =>
    JSON.parse(textOf(format, `${name}.json`)),
  );

  function stored() {
    const copy = join(scratch(), "ledger.db");
    copyFileSync(join("fixtures", format, "ledger.db"), copy);
    return opened(copy);
  }

  async function imported() {
    const ledger = await importLedger(":memory:", textOf(format, "export.jsonl"));
    onTestFinished(() => ledger.close());
    return ledger;
  }

  test.each([stored, imported])("the ledger opens whole, and work goes on in it (%#)", async (open) => {
    const ledger = await open();
    const { key, ...reads } = structuredClone(expected);
    // A preview now also names the work that the change would list.
    for (const { whatIf } of reads.status.proposals) delete whatIf?.review;
    expect({ identity: ledger.identity, items: ledger.items(), status: ledger.status() }).toMatchObject(reads);
    expect(await ledger.verify()).toMatchObject({ ok: true });

    await ledger.settle("mail", { phase: "failed" });
    expect((await ledger.intend({ id: "mail", reliesOn: [] })).key).toBe(key);
    await ledger.merge(result);
    expect(ledger.get("estimate").text).toBe("Nine servers.");
  });

  test("the slice is accepted whole", async () => {
    const child = await opened();
    await child.accept(slice);
    const facts = ({ id, kind, version, text, scope, supports, status, authority }) => ({
      id,
      kind,
      version,
      text,
      scope,
      supports,
      status,
      authority,
    });
    expect(child.items().map(facts)).toEqual(slice.items.map(facts));
    expect(renderSlice(slice)).toContain("Keep data in the EU.");
  });
});
