// Either end of a handoff, as a process of its own. The delegate notes all that it does in the file "log".
import { appendFileSync, existsSync, readFileSync, renameSync, writeFileSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { ClientFactory } from "@a2a-js/sdk/client";
import { EXTENSION, sendTask, taskExecutor } from "../../dist/hosts/a2a/index.js";
import { open } from "../../dist/index.js";
import { serve } from "./serve.mjs";

const { role, url, port, keepsTasks } = JSON.parse(process.argv[2]);
const log = (line) => appendFileSync("log", `${line}\n`);

async function work({ ledger, signal }) {
  const survey = () => {
    log("survey");
    return ["A", "B"];
  };
  await ledger.derive("survey", survey, { kind: "observation" });
  await ledger.effect({ id: "enquiry", reliesOn: ["survey"], run: () => log("enquiry") });
  const choice = await ledger.derive("choice", (use) => {
    log(`choice ${use("residency").text}`);
    return `${use("survey").data[0]}, in ${use("residency").text}`;
  });
  log("waiting");
  while (!existsSync("go")) await sleep(20, undefined, { signal });
  return choice.data;
}

const tasksOnDisk = {
  load: async (id) => (existsSync(id) ? JSON.parse(readFileSync(id, "utf8")) : undefined),
  async save(task) {
    writeFileSync("task", JSON.stringify(task));
    renameSync("task", task.id);
  },
};

if (role === "delegate") {
  const executor = taskExecutor(work, { location: "tasks.db" });
  console.log(
    (await serve(executor, { extensions: [EXTENSION], port, tasks: keepsTasks ? tasksOnDisk : undefined })).url,
  );
} else {
  const ledger = await open("sender.db");
  const client = await new ClientFactory().createFromUrl(url);
  const { state, answer } = await sendTask(ledger, client, { id: "research", task: "Choose.", budget: { usd: 5 } });
  console.log(JSON.stringify({ state, text: answer?.text, status: answer?.status }));
  await ledger.close();
}
