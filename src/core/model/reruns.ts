import type { StepInputs, StepState } from "./events.js";
import { firstFew } from "./wording.js";

/** When one name reruns a step this often in a row, it is more likely a clock or a counter than someone's edits. */
const RESTLESS_RUNS = 3;

export const OWN_CODE = "its code";
const PARTS = {
  code: OWN_CODE,
  inputs: "its inputs",
  schema: "its schema",
  options: "its options",
  task: "its task",
} as const;
/** Its path may say whose file it is, and `changed` is shown in many places. */
const A_FILE = "a file that it read";
const UNNAMED = "what it closes over";

/** Whether a promise has given something else. One that had not settled on either side is not compared. */
function awaitsOther({ awaited: before = [] }: StepInputs, { awaited: after = [] }: StepInputs): boolean {
  return before.some((digest, at) => digest && after[at] && digest !== after[at]);
}

/** The variables that hold neither what the step found in them nor what it left in them. */
function filledOtherwise({ left: before = {} }: StepInputs, { left: after = {} }: StepInputs): string[] {
  const isOther = (name: string): boolean =>
    Object.hasOwn(before, name) && !before[name].split(" ").includes(after[name]);
  return Object.keys(after).filter((name) => !after[name].includes(" ") && isOther(name));
}

/** What differs between what a step ran with and what it is asked for with: names from its code, or parts of it. */
export function changesBetween(before: StepInputs, after: StepInputs): string[] {
  const isTracked = before.closure !== undefined && after.closure !== undefined;
  // Format 2's digest of the code cannot be compared with a later one.
  const hasCode = isTracked || (before.closure === after.closure && after.code !== undefined);
  const parts = (["inputs", "schema", "options", "task", "code"] as const).filter(
    (part) => before[part] !== after[part] && (part !== "code" || hasCode),
  );
  const changes: string[] = parts.map((part) => PARTS[part]);
  changes.push(...filledOtherwise(before, after));
  const { files: now = {} } = after;
  if (Object.entries(before.files ?? {}).some(([read, digest]) => Object.hasOwn(now, read) && now[read] !== digest))
    changes.push(A_FILE);
  if (!isTracked || (before.closure === after.closure && !awaitsOther(before, after))) return changes;
  const { names: old = {} } = before;
  for (const [name, digest] of Object.entries(after.names ?? {})) {
    if (Object.hasOwn(old, name) && old[name] !== digest) changes.push(name);
  }
  return changes.length > 0 ? changes : [UNNAMED];
}

/** The names that have been among the causes of each of a step's last `runs` runs. */
export function restlessNames(step: StepState | undefined, runs = RESTLESS_RUNS): string[] {
  const isName = (name: string): boolean => !Object.values<string>(PARTS).includes(name);
  return Object.entries(step?.changed ?? {}).flatMap(([name, count]) => (count >= runs && isName(name) ? name : []));
}

export function adviceOnReruns(ids: readonly string[], name: string): string {
  const cause = `${firstFew(ids, 3)} ran ${RESTLESS_RUNS} times in a row because ${name} changed.`;
  return `${cause} If you edited it each time, all is well. If it should not count, give the step \`inputs\`, which then count in place of what it closes over.`;
}
