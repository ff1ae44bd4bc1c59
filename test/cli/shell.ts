import { cli } from "../support/cli.js";
import { opened } from "../support/given.js";

/** The command, and the library's handle on the same ledger, which holds decisions as `given` makes them. */
export async function shellWith(items = {}) {
  const shell = cli();
  const ledger = await opened(shell.db);
  const fieldsOf = (value) => (Array.isArray(value) ? { supports: value } : value);
  await ledger.apply(
    Object.entries(items).map(([id, value]) => ({ op: "record", id, kind: "decision", text: id, ...fieldsOf(value) })),
  );
  /** The ledger, with what the command has written. */
  const now = () => ledger.sync().then(() => ledger);
  return { ...shell, ledger, now };
}

export const LAUNCH = {
  region: { kind: "instruction", text: "Ship to the EU only." },
  rollout: { text: "Frankfurt first.", reliesOn: ["region"] },
  announcement: { text: "We open in Frankfurt.", reliesOn: ["rollout"] },
};

/** Words to arguments. Those that hold a space go in the list after them. */
export const words = (line, ...more) => [...line.split(" "), ...more];

/** Times vary, and nothing else does. */
export const timeless = (text) => text.replace(/\d{4}-\d\d-\d\d \d\d:\d\d UTC/g, "TIME");

export const asJson = (value) => JSON.parse(JSON.stringify(value));
