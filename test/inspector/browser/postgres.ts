import { readFileSync } from "node:fs";
import { fileURLToPath } from "node:url";
import { describe, expect, test } from "vitest";
import { PASSWORD } from "../../support/cluster.mjs";
import { HAS_POSTGRES, postgres } from "../../support/postgres.js";
import { DEMO, projectOfCommand } from "../project.js";
import { visit } from "./tab.js";

describe("on PostgreSQL", () => {
  const server = postgres();

  test.skipIf(!visit || !HAS_POSTGRES)(
    "the page follows, searches, corrects and rewinds a PostgreSQL ledger",
    async () => {
      const { ledger, agent, now, ui, report } = await projectOfCommand(DEMO, await server.database());
      const { page, region, press, select, says, lists, reports } = await visit((await ui()).url);
      await says("Completion").toMatch(/^Complete/);
      await agent.propose([{ op: "revise", id: "brand", text: "Follow the new guide." }]);
      await press("Approve");
      await lists("Agenda").toEqual(["design"]);
      await agent.intend({ id: "email", reliesOn: ["announcement"], leaseMs: 1000 });
      await says("Inbox").toContain("Its lease lapsed");

      await select("region");
      await press("Edit…");
      await page.getByLabel("Text").fill("Anywhere.");
      await press("Preview");
      await lists("may have happened").toEqual(["email"]);
      await press("Apply");
      await reports().toContain("Revised region");
      await page.getByRole("searchbox").fill("outside");
      await region("Search results").getByText("outdated").click();
      await says("Version 1, which is outdated").toContain("Nothing may ship");

      await agent.revise("team", { text: "Nobody knows PostgreSQL." });
      await says("Timeline").toContain("revised team");
      await page.getByRole("slider").fill("1");
      await press("Rewind to here…");
      await press("Apply");
      await reports().toContain("Rewound to step 1");
      expect((await now("email")).phase).toBe("running");
      expect([ledger.get("team").text, ledger.get("region").text]).toEqual([DEMO[3].text, "Anywhere."]);
      expect(readFileSync(fileURLToPath(report()), "utf8")).not.toContain(PASSWORD);
    },
  );
});
