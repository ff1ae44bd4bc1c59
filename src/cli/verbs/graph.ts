import { type Command, Option } from "commander";
import { warn } from "../../core/platform/terminal.js";
import { withFlags } from "../flags.js";
import { writeJson, writeLines } from "../output.js";
import { withView } from "../read.js";
import { DIAGRAMS } from "../show/diagrams.js";
import { count } from "../show/text.js";
import { wholeNumber } from "../values.js";
import { globalsOf, verb } from "../verb.js";

/** Mermaid's default `maxEdges`. */
const MERMAID_EDGES = 500;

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
      const isJson = format === "json" || globalsOf(command).json;
      if (isJson) writeJson(graph.export());
      else writeLines(DIAGRAMS[format as keyof typeof DIAGRAMS](graph));
      if (!isJson && format === "mermaid" && graph.size > MERMAID_EDGES) {
        const advice = "Name an item and a --depth, or use --limit or --format dot.";
        warn(`That is ${count(graph.size, "edge")}, and Mermaid draws ${MERMAID_EDGES} by default. ${advice}`);
      }
    }),
  );
}
