import { type Command, Option } from "commander";

import { withFlags } from "../flags.js";
import { writeJson, writeLines } from "../output.js";
import { withView } from "../read.js";
import { DIAGRAMS } from "../show/diagrams.js";
import { type Globals, verb, wholeNumber } from "../verb.js";

export function addGraph(program: Command): void {
  const command = verb(program, "graph [id]", "draw the ledger, or the items around one", [
    "reliance graph",
    "reliance graph rollout --depth 2 --format dot | dot -Tsvg > rollout.svg",
  ])
    .addOption(
      new Option("--format <format>", "how to write it").choices([...Object.keys(DIAGRAMS), "json"]).default("mermaid"),
    )
    .option("--around <id>", "the same as the argument")
    .option("--depth <steps>", "how far up and down to go from the item", wholeNumber)
    .option("--limit <count>", "the most items, nearest first", wholeNumber);
  withFlags(command, ["at"]).action((id: string | undefined, { format, around = id, depth, limit }) =>
    withView(command, (view) => {
      const graph = view.toGraph({ around, depth, limit });
      const isJson = format === "json" || command.optsWithGlobals<Globals>().json;
      if (isJson) writeJson(graph.export());
      else writeLines(DIAGRAMS[format as keyof typeof DIAGRAMS](graph));
    }),
  );
}
