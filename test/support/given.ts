import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { onTestFinished } from "vitest";
import { open } from "../../src/index.js";

/** A folder that lasts for one test. */
export function scratch() {
  const folder = mkdtempSync(join(tmpdir(), "reliance-"));
  onTestFinished(() => rmSync(folder, { recursive: true, force: true }));
  return folder;
}

/** A ledger that is closed when the test ends. */
export async function opened(location = ":memory:", options = {}) {
  const ledger = await open(location, options);
  onTestFinished(() => ledger.close());
  return ledger;
}

/** A ledger of decisions, from their support sets: `{ a: [], b: [["a"]] }`. An object gives any fields instead. */
export async function given(items = {}, options = {}) {
  const ledger = await opened(":memory:", options);
  const fieldsOf = (value) => (Array.isArray(value) ? { supports: value } : value);
  await ledger.apply(
    Object.entries(items).map(([id, value]) => ({ op: "record", id, kind: "decision", text: id, ...fieldsOf(value) })),
  );
  return ledger;
}

export const statuses = (ledger) => Object.fromEntries(ledger.items().map(({ id, status }) => [id, status]));
