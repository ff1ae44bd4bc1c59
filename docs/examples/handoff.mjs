// A task goes down three processes, each with a ledger of its own, and its rule changes while the last one works.
//   node docs/examples/handoff.mjs
import { fork } from "node:child_process";
import { once } from "node:events";
import { open, renderSlice } from "reliance-graph";

const TASK = "Research European payment providers.";
const ledger = await open(":memory:");
const next = async (channel) => (await once(channel, "message"))[0];

const roles = {
  async lead() {
    await ledger.record({
      id: "residency",
      kind: "instruction",
      text: "Only use providers with data residency in the EU.",
    });
    const manager = fork(import.meta.filename, ["manager"]);
    manager.send(await ledger.handoff({ id: "research", to: "manager", task: TASK }));
    await next(manager);

    const change = await ledger.revise("residency", { text: "Only use providers with data residency in Germany." });
    for (const id of change.reopened)
      console.log(`The rule changed. Reopened: ${id}. Tell: ${ledger.get(id).data.to}.`);

    manager.send("go on");
    const merged = await ledger.merge(await next(manager));
    console.log(`The work is back. Reopened on arrival: ${merged.reopened}.\n\n${ledger.brief().text}`);
  },

  async manager() {
    await ledger.accept(await next(process));
    const researcher = fork(import.meta.filename, ["researcher"]);
    researcher.send(await ledger.handoff({ id: "search", to: "researcher", task: TASK }));
    process.send(await next(researcher));
    researcher.send(await next(process));
    await ledger.merge(await next(researcher));
    process.send(ledger.result());
  },

  async researcher() {
    const slice = await next(process);
    await ledger.accept(slice);
    console.log(`Two hops down, the researcher's prompt is:\n\n${renderSlice(slice)}`);
    // A model would work from that prompt. Here its findings are scripted.
    await ledger.record({ id: "hosting", kind: "observation", text: "Provider A hosts in Dublin, and B in Virginia." });
    process.send("working");
    await next(process);
    await ledger.record({ id: "shortlist", kind: "decision", text: "Shortlist provider A.", reliesOn: ["hosting"] });
    process.send(ledger.result());
  },
};

await roles[process.argv[2] ?? "lead"]();
await ledger.close();
