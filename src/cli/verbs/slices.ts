import type { Command } from "commander";
import { readJson } from "../../core/platform/input.js";
import { renderSlice, type Slice, type SliceResult } from "../../index.js";
import { argumentOrFlag, fieldsOf, withFlags } from "../flags.js";
import { writeJson } from "../output.js";
import { withView } from "../read.js";
import { count } from "../show/text.js";
import { printText, verb, withLedger } from "../verb.js";
import { write } from "../write.js";

function withRequest(command: Command): Command {
  command
    .option("--task <text>", "what the receiver is asked to do")
    .option("--for <ids...>", "what the task is about");
  return withFlags(command, ["scope", "budget"]);
}

/** A slice or a result is meant for another program, so it is JSON with or without `--json`. */
export function addSlices(program: Command): void {
  const slice = verb(program, "slice", "print what a delegate needs for a task, as JSON", [
    'reliance slice --task "Size the US cluster" --for capacity --scope region=US > slice.json',
  ]);
  withFlags(withRequest(slice), ["at"]).action(({ at: _, ...request }) =>
    withView(slice, (view) => writeJson(view.slice(request))),
  );

  const handoff = verb(program, "handoff [id]", "print a slice, and record that it was handed over", [
    'reliance handoff sizing --task "Size the US cluster" --for capacity | reliance --db child.db accept -',
  ]).option("--to <name>", "who must be told if the handoff reopens");
  withFlags(withRequest(handoff), ["id"]).action((given?: string) => {
    const id = argumentOrFlag(handoff, "id", given);
    return withLedger(handoff, async (ledger) => writeJson(await ledger.handoff({ ...fieldsOf(handoff), id })));
  });

  verb(program, "render-slice <file>", "turn a slice into a prompt for its receiver", [
    "reliance slice --for capacity | reliance render-slice -",
  ]).action(async (file: string, _, command: Command) => {
    const text = renderSlice((await readJson(file)) as Slice);
    printText(command, text, text);
  });

  verb(program, "accept <file>", "take in a slice from another ledger", [
    "reliance --db child.db accept slice.json",
  ]).action(async (file: string, _, command: Command) => {
    const given = (await readJson(file)) as Slice;
    await write(command, (ledger) => ledger.accept(given), {
      create: true,
      lists: true,
      says: () => `Accepted a slice of ${count(given.items.length, "item")}`,
    });
  });

  verb(program, "result", "print the work done on an accepted slice, as JSON", [
    "reliance --db child.db result > result.json",
  ]).action((_, command: Command) => withLedger(command, (ledger) => writeJson(ledger.result())));

  verb(program, "merge <file>", "take in a delegate's result", [
    "reliance --db child.db result | reliance merge - --prefix sizing/",
  ])
    .option("--prefix <text>", "goes before each of the delegate's ids")
    .action(async (file: string, options, command: Command) => {
      const given = (await readJson(file)) as SliceResult;
      await write(command, (ledger) => ledger.merge(given, options), {
        lists: true,
        says: () => `Merged a result of ${count(given.items.length, "item")}`,
      });
    });
}
