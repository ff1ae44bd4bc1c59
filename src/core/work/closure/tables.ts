import { types } from "node:util";
import { isBareData, isObject } from "./values.js";
import type { StepWrites } from "./writes.js";

// Each step of a loop may search the same table. Checking that it is as it was takes a hundredth of the time that
// describing it does.

interface Remembered {
  readonly text: string;
  readonly objects: ReadonlySet<object>;
  /** For each object in turn: its keys and values, or its elements, or its time, and then the object itself. */
  readonly cells: readonly unknown[];
}

const tables = new WeakMap<object, Remembered>();

const isAccessor = ({ get }: PropertyDescriptor): boolean => get !== undefined;

/** Keeps the text of a value, if that is a tree of plain data which the step does not write to. */
export function rememberText(root: object, text: string, writes: StepWrites): void {
  const objects = new Set([root]);
  const cells: unknown[] = [];
  for (const object of objects) {
    let values: unknown[] = [];
    if (types.isDate(object)) cells.push(object.getTime());
    else if (Array.isArray(object) && !types.isProxy(object)) values = Array.from(object);
    else if (!isBareData(object) || Object.values(Object.getOwnPropertyDescriptors(object)).some(isAccessor)) return;
    else values = Object.entries(object).flat();
    for (const value of values) {
      cells.push(value);
      if (!isObject(value)) continue;
      if (objects.has(value)) return;
      objects.add(value);
    }
    cells.push(object);
  }
  if (!writes.touches(objects)) tables.set(root, { text, objects, cells });
}

/** The text that was kept, if nothing in the value has changed since. */
export function recalledText(root: object, writes: StepWrites): string | undefined {
  const { text, objects, cells } = tables.get(root) ?? {};
  if (!objects || !cells || writes.touches(objects)) return undefined;
  let at = 0;
  for (const object of objects as ReadonlySet<Record<string, unknown>>) {
    if (Array.isArray(object)) {
      for (let index = 0; index < object.length; index++) if (!Object.is(object[index], cells[at++])) return undefined;
    } else if (typeof cells[at] === "number") {
      if (!Object.is((object as unknown as Date).getTime(), cells[at++])) return undefined;
    } else {
      for (const key in object) if (key !== cells[at++] || !Object.is(object[key], cells[at++])) return undefined;
    }
    if (cells[at++] !== object) return undefined;
  }
  return text;
}
