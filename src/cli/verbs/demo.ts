import { packaged } from "../../core/platform/place.js";
import { open } from "../../index.js";
import { readBatch } from "../batch.js";
import { agendaRow } from "../show/overview.js";
import { consequences } from "../show/repair.js";
import { argument, indent, paint, table } from "../show/text.js";
import { showWhy } from "../show/why.js";
import { gist, itemSection } from "../show/wording.js";
import type { Verb } from "../verb.js";

const CORRECTION = "US customers are in scope too.";

async function play(verb: Verb): Promise<void> {
  await using ledger = await open(":memory:");
  const file = packaged("fixtures/demo.jsonl");
  const lines: string[] = [];
  const tell = (story: string, typed: string, ...output: string[]): void => {
    lines.push(
      "",
      paint("bold", story),
      "",
      ...indent([paint("cyan", `$ reliance ${typed}`), ...output.slice(output[0] ? 0 : 1)]),
    );
  };

  const monday = await ledger.apply((await readBatch(file)).commands);
  const plan = ledger.items().map((item) => {
    const grounds = item.supports.map((set) => set.map(({ id }) => id).join(" and ")).join(", or ");
    return [item.id, grounds && paint("dim", `on ${grounds}`), gist(item)];
  });
  tell(
    "Monday. The user sets two rules, and an agent plans a launch on them.",
    "apply fixtures/demo.jsonl",
    ...table(plan),
  );

  const wednesday = await ledger.revise("region", { text: CORRECTION, source: "Wednesday's chat" });
  const reached = [...wednesday.reopened, ...wednesday.preserved];
  const spared = ledger.items().flatMap(({ id, supports }) => (supports.length > 0 && !reached.includes(id) ? id : []));
  const followed = [...consequences(ledger, wednesday), ...itemSection(ledger, "Left alone", spared)];
  tell("Wednesday. The user changes one rule.", `revise region --text "${CORRECTION}"`, ...followed);
  const why = showWhy(ledger, ledger.why("announcement"));
  tell("The announcement never mentions the rule. Why is it open again?", "why announcement", ...why);

  const reaffirmed = await ledger.reaffirm("rollout");
  const [restored, left] = [consequences(ledger, reaffirmed), table(ledger.agenda().map(agendaRow(ledger)))];
  tell("Frankfurt first is still right. Saying so restores what rests on it.", "reaffirm rollout", ...restored);
  tell("What is left is the work that really has to be done again.", "agenda", ...left);
  lines.push(
    "",
    "That ran in memory. To try it yourself, on a ledger in this folder:",
    `  npx reliance apply ${argument(file)}`,
  );
  verb.print([monday, wednesday, reaffirmed], () => lines);
}

export function addDemo(program: Verb): void {
  program
    .verb("demo", "watch one correction reopen only the work that rested on it", "demo")
    .runs((_, verb) => play(verb));
}
