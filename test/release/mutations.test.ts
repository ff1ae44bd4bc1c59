import { expect, test } from "vitest";
import { misplaced } from "../../scripts/mutations.mjs";

// Running the mutations takes too long for CI, but a change to the source must not leave them behind.
test("every mutation still fits the source", () => {
  expect(misplaced()).toEqual([]);
});
