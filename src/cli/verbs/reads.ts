import { STATUSES } from "../../core/model/item.js";
import { warn } from "../../core/platform/terminal.js";
import type { Item, LedgerView } from "../../index.js";
import { DIAGRAMS } from "../show/diagrams.js";
import { showHistory } from "../show/history.js";
import { showHits, showItem, showItems, showVersions } from "../show/item.js";
import { agendaRow, showStatus } from "../show/overview.js";
import { count, wholeAnswer } from "../show/text.js";
import { showWhy } from "../show/why.js";
import { wholeNumber } from "../values.js";
import type { Verb, VerbInput } from "../verb.js";

/** Mermaid's default `maxEdges`. */
const MERMAID_EDGES = 500;

function itemOf(view: LedgerView, { id }: VerbInput): Item {
  // Unlike `get`, this refuses an unknown id, and suggests the near one.
  view.versions(id);
  return view.get(id) as Item;
}

function showGraph(
  _: LedgerView,
  graph: ReturnType<LedgerView["toGraph"]>,
  { format = "mermaid" }: VerbInput,
): Iterable<string> {
  if (format === "mermaid" && graph.size > MERMAID_EDGES) {
    const advice = "Name an item and a --depth, or use --limit or --format dot.";
    warn(`That is ${count(graph.size, "edge")}, and Mermaid draws ${MERMAID_EDGES} by default. ${advice}`);
  }
  return DIAGRAMS[format as keyof typeof DIAGRAMS](graph);
}

export function addReads(program: Verb): void {
  program
    .verb("status", "what is in force, what is reopened, and what to do next", "status")
    .reads((view) => view.status(), showStatus);
  program.verb("agenda", "the reopened items, supports first", "agenda").reads(
    (view) => view.agenda(),
    (view, agenda) => wholeAnswer(agenda, agendaRow(view), "Nothing is reopened."),
  );
  program
    .verb("why <id>", "what an item rests on, or what broke it", "why rollout")
    .reads((view, { id }) => view.why(id), showWhy);
  program.verb("get <id>", "one item, in full", "get rollout", "get rollout --at 3 --json").reads(itemOf, showItem);
  program.verb("key <id>", "an effect's idempotency key, to look it up on the other side", "key deploy:42").works(
    (ledger, input) => ledger.key(itemOf(ledger, input).id),
    (_, key) => [key],
    true,
  );
  program
    .verb("items", "list items", "items --kind instruction --scope region=EU")
    .takes("kind", "scope")
    .choice("--status <status>", "where it stands", STATUSES)
    .reads((view, filter) => view.items(filter), showItems);
  program
    .verb("versions <id>", "what an item has said, oldest first", "versions region")
    .reads((view, { id }) => view.versions(id), showVersions);
  program
    .verb("log [id]", "the history of the ledger, or of one item", "log", "log region")
    .alias("history")
    .option("--after <seq>", "begin after this position", wholeNumber)
    .option("--up-to <seq>", "end at this position", wholeNumber)
    .works(
      (ledger, { id, ...range }) => ledger.history(id, range),
      (ledger, history, { id, ...range }) => {
        if (id !== undefined && history.length + Object.keys(range).length === 0) itemOf(ledger, { id });
        return showHistory(ledger, history);
      },
      true,
    );
  program
    .verb("search <words...>", "find what any version has said", "search eu customers")
    .option("--limit <count>", "the most hits (default: 20)", wholeNumber)
    .works((ledger, { words, ...options }) => ledger.search(words.join(" "), options), showHits, true);
  program
    .verb("graph [id]", "draw the ledger, or the items around one", "graph", "graph rollout --depth 2 --format dot")
    .choice("--format <format>", "how to write it (default: mermaid)", Object.keys(DIAGRAMS))
    .option("--depth <steps>", "how far up and down to go from the item", wholeNumber)
    .option("--limit <count>", "the most items, nearest first", wholeNumber)
    .reads((view, { id, depth, limit }) => view.toGraph({ around: id, depth, limit }), showGraph);
  program
    .verb("at <seq> [verb...]", "read the ledger as it was (the same as --at)", "at 3", "at 3 why rollout")
    .allowUnknownOption()
    .runs(({ seq, verb: [name = "status", ...rest] }, verb) => {
      const readers = program.commands.filter(({ options }) => options.some(({ long }) => long === "--at"));
      const reader = readers.find((each) => each.name() === name);
      if (reader) return reader.parseAsync(["--at", seq, ...rest], { from: "user" });
      return verb.error(`error: at takes one of ${readers.map((each) => each.name()).join(", ")}`);
    });
}
