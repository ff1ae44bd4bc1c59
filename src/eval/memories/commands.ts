import type { Command } from "../../core/model/commands.js";
import { type Entry, isFact, isRule, withoutReasons } from "../tasks/entry.js";
import type { Edges } from "./edges.js";

/**
 * Turns a story's lines, given in order, into commands. Items are stored without their reasons, so the agent cannot
 * make up for a lost edge by reading. An edge to a line that the ledger does not `have` is left out.
 */
export function translator(edges: Edges): (entry: Entry, have: (member: Entry) => boolean) => Command | undefined {
  const latest = new Map<string, Entry>();
  const versions = new Map<Entry | undefined, number>();
  return (entry, have) => {
    const { step, type, name: id, value, regions } = entry;
    const before = latest.get(id);
    latest.set(id, entry);
    versions.set(entry, (versions.get(before) ?? 0) + 1);

    const pin = (member: Entry) => ({ id: member.name, version: versions.get(member) as number });
    const supports = (edges.get(step) ?? []).map((set) => set.filter(have).map(pin)).filter((set) => set.length > 0);
    const scope: Record<string, readonly string[]> = regions.length > 0 ? { region: regions } : {};
    if (type === "note") return undefined;
    if (type === "withdrawal") return { op: "retract", id };
    if (type === "start")
      return { op: "record", id, kind: "effect", text: "A payment.", phase: "in-doubt", data: step, scope, supports };
    if (type === "finish")
      return before?.type === "start" ? { op: "settle", id, phase: "done" } : { op: "revise", id, supports };
    const kind = isRule(entry) ? "instruction" : isFact(entry) ? "observation" : "decision";
    // A file read again, or a rule narrowed, is a new line that says the same.
    const material = before?.value !== value;
    return { op: "put", id, kind, text: withoutReasons(entry).text, scope, supports, material };
  };
}
