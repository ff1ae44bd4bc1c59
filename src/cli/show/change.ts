import type { Wording } from "../../core/model/item.js";
import { safe } from "../../core/platform/terminal.js";
import type { Explanation } from "../../index.js";
import { aroundDifference } from "../../inspector/present/text.js";
import { clip, paint } from "./text.js";
import { byWhom, showScope } from "./wording.js";

const WIDTH = 240;

const FIELDS: Record<string, (wording: Wording) => string> = {
  "": ({ text }) => text,
  "data ": ({ data }) => JSON.stringify(data) ?? "none",
  "force ": ({ force }) => force ?? "",
  "scope ": ({ scope }) => showScope(scope),
  "fingerprint ": ({ fingerprint }) => clip(fingerprint ?? "none", 24),
};

/** The old and the new wording of whatever differs between two versions. */
export function differences(old: Wording, now: Wording): string[] {
  return Object.entries(FIELDS).flatMap(([name, of]) => {
    if (of(old) === of(now)) return [];
    const [before, after] = aroundDifference(of(old), of(now), WIDTH).map((text) => safe(text));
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
