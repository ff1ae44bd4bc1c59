import type { Command } from "commander";
import { packaged } from "../../core/platform/place.js";
import { type Ledger, open, type Repair } from "../../index.js";
import { readBatch } from "../batch.js";
import { agendaRows } from "../show/overview.js";
import { consequences } from "../show/repair.js";
import { argument, indent, paint, section, table } from "../show/text.js";
import { showWhy } from "../show/why.js";
import { gist, itemRows } from "../show/wording.js";
import { print, verb } from "../verb.js";

const CORRECTION = "US customers are in scope too.";

const scene = (words: string, typed: string, output: readonly string[]): string[] => [
  "",
  paint("bold", words),
  "",
  ...indent([paint("cyan", `$ reliance ${typed}`), ...output.slice(output[0] === "" ? 1 : 0)]),
];

function plan(ledger: Ledger): string[] {
  return table(
    ledger.items().map((item) => {
      const grounds = item.supports.map((set) => set.map(({ id }) => id).join(" and ")).join(", or ");
      return [item.id, grounds && paint("dim", `on ${grounds}`), gist(item)];
    }),
  );
}

function leftAlone(ledger: Ledger, { reopened, preserved }: Repair): string[] {
  const work = ledger
    .items()
    .filter(({ id, supports }) => supports.length > 0 && ![...reopened, ...preserved].includes(id));
  const ids = work.map(({ id }) => id);
  return section("Left alone", ids, (shown) => itemRows(ledger, shown));
}

async function play(ledger: Ledger, file: string): Promise<{ repairs: Repair[]; lines: string[] }> {
  const monday = await ledger.apply((await readBatch(file)).commands);
  const lines = scene(
    "Monday. The user sets two rules, and an agent plans a launch on them.",
    "apply fixtures/demo.jsonl",
    plan(ledger),
  );

  const wednesday = await ledger.revise("region", { text: CORRECTION, source: "Wednesday's chat" });
  lines.push(
    ...scene("Wednesday. The user changes one rule.", `revise region --text "${CORRECTION}"`, [
      ...consequences(ledger, wednesday),
      ...leftAlone(ledger, wednesday),
    ]),
    ...scene("The announcement never mentions the rule. Why is it open again?", "why announcement", [
      ...showWhy(ledger, ledger.why("announcement")),
    ]),
  );

  const reaffirmed = await ledger.reaffirm("rollout");
  lines.push(
    ...scene(
      "Frankfurt first is still right. Saying so restores what rests on it.",
      "reaffirm rollout",
      consequences(ledger, reaffirmed),
    ),
    ...scene(
      "What is left is the work that really has to be done again.",
      "agenda",
      agendaRows(ledger, ledger.agenda()),
    ),
    "",
    "That ran in memory. To try it yourself, on a ledger in this folder:",
    `  npx reliance apply ${argument(file)}`,
  );
  return { repairs: [monday, wednesday, reaffirmed], lines };
}

export function addDemo(program: Command): void {
  verb(program, "demo", "watch one correction reopen only the work that rested on it", ["reliance demo"]).action(
    async (_, command: Command) => {
      await using ledger = await open(":memory:");
      const { repairs, lines } = await play(ledger, packaged("fixtures/demo.jsonl"));
      print(command, repairs, () => lines);
    },
  );
}
