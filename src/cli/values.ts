import { InvalidArgumentError } from "commander";
import { messageOf } from "../core/model/errors.js";

/** Reads a whole number that has bounds, both included. */
export function wholeNumberIn(least: number, most = Number.POSITIVE_INFINITY): (value: string) => number {
  return (value) => {
    if (!/^\d+$/.test(value)) throw new InvalidArgumentError("It must be a whole number.");
    const number = Number(value);
    if (number < least) throw new InvalidArgumentError(`It must be at least ${least}.`);
    if (number > most) throw new InvalidArgumentError(`It must be at most ${most}.`);
    return number;
  };
}

export const wholeNumber = wholeNumberIn(0);
export const portNumber = wholeNumberIn(0, 65_535);

/** Gathers the repeats of a flag into a list. */
export function repeated<T>(parse: (value: string) => T): (value: string, earlier?: T[]) => T[] {
  return (value, earlier = []) => [...earlier, parse(value)];
}

export function decimalNumber(value: string): number {
  if (!/^(\d+\.?\d*|\.\d+)(e[+-]?\d+)?$/i.test(value))
    throw new InvalidArgumentError("It must be a number, as 0.25 is.");
  return Number(value);
}

export function jsonValue(value: string): unknown {
  try {
    return JSON.parse(value);
  } catch (error) {
    throw new InvalidArgumentError(`It must be JSON: ${messageOf(error)}.`);
  }
}

/** Gathers repeats of `NAME=VALUE`, or of a JSON object, into one object. */
export function pairs<T>(example: string, add: (value: string, earlier: T | undefined) => T) {
  return (given: string, earlier: Record<string, T> = {}): Record<string, T> => {
    if (given.startsWith("{")) return { ...earlier, ...(jsonValue(given) as object) };
    const [, name, value] = /^([^=]+)=(.+)$/s.exec(given) ?? [];
    if (!name) throw new InvalidArgumentError(`Write it as ${example}, or as a JSON object.`);
    return { ...earlier, [name]: add(value, Object.hasOwn(earlier, name) ? earlier[name] : undefined) };
  };
}
