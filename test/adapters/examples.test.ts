import { execFileSync } from "node:child_process";
import { fileURLToPath } from "node:url";
import { expect, test } from "vitest";

test.each(["langchain", "ai", "openai-agents"])("the %s example pays once, and shows the corrected rule", (name) => {
  const example = fileURLToPath(new URL(`../../docs/examples/${name}.mjs`, import.meta.url));
  const printed = execFileSync(process.execPath, [example], { encoding: "utf8", env: {} });
  expect(printed.match(/^Paying /gm)).toHaveLength(1);
  expect(printed).toContain("Pay no invoice above 100 euros.");
});
