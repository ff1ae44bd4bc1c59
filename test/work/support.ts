import { expect, onTestFinished, vi } from "vitest";

export const refusal = (code, words = "") =>
  expect.objectContaining({ name: "RelianceError", code, message: expect.stringContaining(words) });

/** A function that stays running until the test ends it. `started` gives its first argument. */
export function paused() {
  const ending = {};
  const ended = new Promise((resolve, reject) => Object.assign(ending, { resolve, reject }));
  let begin = (_first) => {};
  const started = new Promise((resolve) => {
    begin = resolve;
  });
  const run = vi.fn((first) => {
    begin(first);
    return ended;
  });
  return { run, started, ...ending };
}

export const throwing = (error) =>
  vi.fn(() => {
    throw error;
  });

/** Makes the clock jump with no timer firing, which is how a stalled worker finds the world. */
export function jump(ms) {
  const now = Date.now.getMockImplementation?.() ?? Date.now;
  vi.spyOn(Date, "now").mockImplementation(() => now() + ms);
  onTestFinished(() => vi.restoreAllMocks());
}
