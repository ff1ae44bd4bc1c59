import type { Explanation } from "../../index.js";
import type { Wording } from "../../model/item.js";
import { safe } from "../../platform/terminal.js";
import { clip, paint } from "./text.js";
import { byWhom, showScope } from "./wording.js";

const WIDTH = 240;
const LEAD = 40;

const FIELDS: Record<string, (wording: Wording) => string> = {
  "": ({ text }) => text,
  "data ": ({ data }) => JSON.stringify(data) ?? "none",
  "force ": ({ force }) => force ?? "",
  "scope ": ({ scope }) => showScope(scope),
  "fingerprint ": ({ fingerprint }) => clip(fingerprint ?? "none", 24),
};

/** Long texts are shown from just before their first difference, or both would look the same. */
function around(old: string, now: string): string[] {
  let same = 0;
  while (same < old.length && old[same] === now[same]) same++;
  const from = same > WIDTH - LEAD && Math.max(old.length, now.length) > WIDTH ? same - LEAD : 0;
  return [old, now].map((text) => (from ? "…" : "") + safe(clip(text.slice(from), WIDTH)));
}

/** The old and the new wording of whatever differs between two versions. */
export function differences(old: Wording, now: Wording): string[] {
  return Object.entries(FIELDS).flatMap(([name, of]) => {
    if (of(old) === of(now)) return [];
    const [before, after] = around(of(old), of(now));
    return [paint("red", `was: ${name}${before}`), paint("green", `now: ${name}${after}`)];
  });
}

/** The differences, and who made the change that broke the pin. */
export function showChange(old: Explanation["was"][number], now: Wording): string[] {
  const lines = differences(old, now);
  const how = old.fingerprint !== now.fingerprint && lines.length === 2 ? "changed outside, and noticed" : "changed";
  const { brokenBy = { ...now.provenance, version: now.version } } = old;
  const later = brokenBy.version < now.version ? [`last revised ${byWhom(now.provenance)}`] : [];
  return [...lines, ...[`${how} ${byWhom(brokenBy)}`, ...later].map((line) => paint("dim", line))];
}
