import { execFileSync } from "node:child_process";
import { expect, test } from "vitest";

test("a rule passes down three processes, and its change reopens the handoff and the shortlist", () => {
  const output = execFileSync(process.execPath, ["docs/examples/handoff.mjs"], { encoding: "utf8" });
  expect(output).toContain("- MUST [residency v1, from user] Only use providers with data residency in the EU.");
  expect(output).toContain("Reopened: research. Tell: manager.");
  expect(output).toContain("Reopened on arrival: search,shortlist.");
});
