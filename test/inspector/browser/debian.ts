import { readFileSync } from "node:fs";
import { gunzipSync } from "node:zlib";
import { expect, test } from "vitest";
import { sharedData } from "../../support/needs.js";
import { project } from "../project.js";
import { eventually, visit } from "./tab.js";

const graph = sharedData("debian/bookworm.jsonl.gz");

test.skipIf(!visit || !graph)(
  "Debian opens on an overview and is drawn a neighbourhood at a time, served or in a report",
  async () => {
    const lines = gunzipSync(readFileSync(graph)).toString().trim().split("\n");
    const { ui, report } = await project(lines.map((line) => JSON.parse(line)));
    for (const url of [(await ui()).url, await report()]) {
      const { page, region, press, lists } = await visit(url);
      const nodes = page.locator(".node");
      await page.getByRole("heading", { name: "Overview of 64,274 items" }).waitFor();
      expect(await nodes.count()).toBe(0);
      await page.getByRole("button", { name: "449 reopened" }).click();
      await lists("Items").toContain("bochs");

      await region("Most relied on").getByText("libc6 & libgcc-s1", { exact: true }).click();
      await eventually(() => nodes.count()).toBe(10);
      await press("Draw more");
      await eventually(() => nodes.count()).toBe(18);
      await page.getByRole("searchbox").fill("libblas3");
      await region("Search results").getByText("libblas3", { exact: true }).click();
      await page.locator(".node.selected", { hasText: "libblas3" }).waitFor();
      expect(await page.locator("*").count()).toBeLessThan(3000);
    }
  },
  300_000,
);
