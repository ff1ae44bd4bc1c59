// When a user changes their mind in plain words, is the work on the old value reopened, and only that? No model is used.
import { existsSync, readdirSync, readFileSync } from "node:fs";
import { fileURLToPath } from "node:url";
import { gunzipSync } from "node:zlib";
import { ingest, parseTranscript } from "../dist/hosts/transcripts/index.js";
import { open } from "../dist/index.js";
import { printTable } from "./support/table.mjs";

const data = fileURLToPath(new URL("../../shared/data", import.meta.url));
const share = (part, whole) => Number((part / whole).toFixed(3));

/** The indexes of the messages whose items are reopened or stale once every proposal is approved. */
async function flaggedIn(messages) {
  const ledger = await open(":memory:");
  await ingest(ledger, parseTranscript(JSON.stringify(messages)));
  for (const { id } of ledger.status().proposals) await ledger.approve(id);
  const outdated = ledger.items().filter(({ status, stale }) => stale || status === "reopened");
  const indexes = outdated.map(({ id }) => Number(ledger.versions(id)[0].provenance.source.split("#").at(-1)));
  await ledger.close();
  return new Set(indexes);
}

async function labelled() {
  const lines = gunzipSync(readFileSync(`${data}/dialogues/dev.jsonl.gz`))
    .toString()
    .trim()
    .split("\n");
  const scored = [];
  for (const { messages, calls } of lines.map((line) => JSON.parse(line))) {
    const flagged = await flaggedIn(messages);
    for (const { at, outdatedBy, unsureFrom } of calls) {
      if (unsureFrom === undefined) scored.push({ isOutdated: outdatedBy !== undefined, isFlagged: flagged.has(at) });
    }
  }
  const outdated = scored.filter(({ isOutdated }) => isOutdated);
  const found = outdated.filter(({ isFlagged }) => isFlagged).length;
  const flagged = scored.filter(({ isFlagged }) => isFlagged).length;
  const scores = { recall: share(found, outdated.length), precision: share(found, flagged) };
  return { set: "dialogues", runs: lines.length, calls: scored.length, flagged, ...scores };
}

/** These runs look up one order after another, which is no change of mind. */
async function unlabelled() {
  const files = readdirSync(`${data}/runs/tau`).filter((name) => name.endsWith(".json"));
  const row = { set: "customer service", runs: files.length, calls: 0, flagged: 0 };
  for (const file of files) {
    const messages = JSON.parse(readFileSync(`${data}/runs/tau/${file}`, "utf8"));
    const flagged = await flaggedIn(messages);
    for (const [at, { tool_calls }] of messages.entries()) {
      row.calls += tool_calls?.length ?? 0;
      if (flagged.has(at)) row.flagged += tool_calls?.length ?? 0;
    }
  }
  return row;
}

if (existsSync(data)) printTable([await labelled(), await unlabelled()]);
else console.log("No scores: the dialogues are not in ../shared/data.");
