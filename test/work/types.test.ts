import { spawnSync } from "node:child_process";
import { join } from "node:path";
import { expect, test } from "vitest";

test("TypeScript infers a step's data, and an effect's input and result", () => {
  const project = join(import.meta.dirname, "types");
  const { status, stdout } = spawnSync("npx", ["tsc", "--project", project], { encoding: "utf8" });
  expect({ status, stdout }).toEqual({ status: 0, stdout: "" });
});
