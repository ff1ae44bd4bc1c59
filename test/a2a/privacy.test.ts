import { join } from "node:path";
import { ClientFactory } from "@a2a-js/sdk/client";
import express from "express";
import { expect, onTestFinished, test, vi } from "vitest";
import { EXTENSION, sendTask, taskExecutor } from "../../src/hosts/a2a/index.js";
import { given, scratch } from "../support/given.js";
import { serve } from "./serve.mjs";

// Each tenant's text holds its mark, and so do its ids. Every secret holds SECRET's.
const [OURS, THEIRS, SECRET] = ["markA7f3", "markB9c1", "markS4e8"];
const TOKEN = `ghp_${SECRET.padEnd(36, "x1")}`;
const TENANTS = {
  chats: (mark) => ({ scope: { conversation: mark }, session: `chat:${mark}` }),
  users: (mark) => ({ scope: { user: mark } }),
  runs: (mark) => ({ session: `run:${mark}` }),
};

/** What one tenant leaves in a shared ledger, some of it resting on the shared item. */
async function plant(ledger, mark, own) {
  const said = {
    ...own,
    text: `My IBAN is ${mark}. Use ${TOKEN}.`,
    data: { mark, url: `postgres://app:${SECRET}@db/x` },
  };
  await ledger.record({ ...said, id: `${mark}/message`, kind: "observation" });
  await ledger.record({ ...said, id: `${mark}/plan`, kind: "decision", reliesOn: [`${mark}/message`, "catalogue"] });
  if (own.scope) await ledger.record({ ...own, id: `${mark}/rule`, kind: "instruction", text: `Pay to ${mark}.` });
  const input = { to: mark, authorization: `Bearer ${SECRET}12345678` };
  await ledger.effect({ ...own, id: `${mark}/pay`, reliesOn: [`${mark}/plan`], input, run: () => `${mark} ${TOKEN}` });
}

test.each(Object.keys(TENANTS).flatMap((tenants) => [true, false].map((hasExtension) => ({ tenants, hasExtension }))))(
  "no request to a peer holds a secret or another's text: $tenants, extension $hasExtension",
  async (each) => {
    const requests = [];
    const keep = express.json({
      verify: ({ url, headers }, _, body) => requests.push(JSON.stringify([url, headers]) + body),
    });
    const ledger = await given({ catalogue: [], policy: { kind: "instruction", text: "Ship in the EU." } });
    for (const mark of [THEIRS, OURS])
      await plant(ledger.as({ name: mark, authority: "user" }), mark, TENANTS[each.tenants](mark));
    const doubt = { source: `${THEIRS}/message`, reason: `${THEIRS} says that it is wrong.` };
    await ledger.as({ name: THEIRS, authority: "user" }).dispute("catalogue", doubt);

    // While the delegate works, the other tenant goes on, and a shared rule changes, so that a second slice is sent.
    const work = vi.fn(async ({ signal }) => {
      if (work.mock.calls.length > 1) return "Done.";
      await ledger.revise(`${THEIRS}/message`, { text: `Now it is ${THEIRS}.` });
      await ledger.revise("policy", { text: `Ship in the US, with NPM_TOKEN=${SECRET}12345678.` });
      if (each.hasExtension) await vi.waitUntil(() => signal.aborted, { timeout: 60_000, interval: 10 });
      return "Done.";
    });
    const executor = taskExecutor(work, { location: join(scratch(), "tasks.db") });
    const { url, stop } = await serve(executor, { extensions: each.hasExtension ? [EXTENSION] : [], before: [keep] });
    onTestFinished(stop);
    const { scope, session } = TENANTS[each.tenants](OURS);
    const task = { id: "task", task: `Check it with ${TOKEN}.`, for: [`${OURS}/plan`, "catalogue"], scope, session };
    expect((await sendTask(ledger, await new ClientFactory().createFromUrl(url), task)).state).toBe("completed");

    const sent = requests.join("\n");
    expect(sent).toContain(`My IBAN is ${OURS}`);
    expect(sent).toContain(`${OURS}/pay`);
    expect(sent).toContain("disputed by user");
    expect(sent.includes("Ship in the US")).toBe(each.hasExtension);
    for (const mark of [THEIRS, SECRET]) expect(sent.match(new RegExp(`.{0,80}${mark}`, "g"))).toBeNull();
  },
);
