import { type Command, Option } from "commander";
import { STATUSES } from "../../core/model/item.js";
import type { Item, LedgerView } from "../../index.js";
import { withFlags } from "../flags.js";
import { reading, screenful, withView } from "../read.js";
import { showHistory } from "../show/history.js";
import { showHits, showItem, showItems, showVersions } from "../show/item.js";
import { agendaRows, showStatus } from "../show/overview.js";
import { shortList } from "../show/text.js";
import { showWhy } from "../show/why.js";
import { wholeNumber } from "../values.js";
import { globalsOf, print, verb } from "../verb.js";

function itemOf(view: LedgerView, id: string): Item {
  // Unlike `get`, this refuses an unknown id, and suggests the near one.
  view.versions(id);
  return view.get(id) as Item;
}

function addViewReads(program: Command): void {
  const reader = (usage: string, description: string, examples: readonly string[]): Command =>
    withFlags(verb(program, usage, description, examples), ["at"]);

  reader("status", "what is in force, what is reopened, and what to do next", ["reliance status"]).action(
    (_, command: Command) =>
      withView(command, (view) => {
        const overview = view.status();
        print(command, overview, (most) => showStatus(view, overview, most));
      }),
  );

  reader("agenda", "the reopened items, supports first", ["reliance agenda"]).action((_, command: Command) =>
    withView(command, (view) => {
      const agenda = view.agenda();
      print(command, agenda, (most) =>
        agenda.length > 0
          ? shortList(agenda, (shown) => agendaRows(view, shown), screenful(most))
          : ["Nothing is reopened."],
      );
    }),
  );

  reader("why <id>", "what an item rests on, or what broke it", ["reliance why rollout"]).action(
    (id: string, _, command: Command) =>
      withView(command, (view) => {
        const entries = view.why(id);
        print(command, entries, () => showWhy(view, entries));
      }),
  );

  reader("get <id>", "one item, in full", ["reliance get rollout", "reliance get rollout --at 3 --json"]).action(
    (id: string, _, command: Command) =>
      withView(command, (view) => {
        const item = itemOf(view, id);
        print(command, item, (most) => showItem(view, item, most));
      }),
  );

  verb(program, "key <id>", "an effect's idempotency key, to look it up on the other side", [
    "reliance key deploy:42",
  ]).action((id: string, _, command: Command) =>
    withView(command, (view) => {
      const key = view.key(itemOf(view, id).id);
      print(command, key, () => [key]);
    }),
  );

  withFlags(reader("items", "list items", ["reliance items --kind instruction --scope region=EU"]), ["kind", "scope"])
    .addOption(new Option("--status <status>", "where it stands").choices(STATUSES))
    .action(({ at: _, ...filter }, command: Command) =>
      withView(command, (view) => {
        const items = view.items(filter);
        print(command, items, (most) =>
          items.length > 0 ? shortList(items, showItems, screenful(most)) : ["No items."],
        );
      }),
    );

  reader("versions <id>", "what an item has said, oldest first", ["reliance versions region"]).action(
    (id: string, _, command: Command) =>
      withView(command, (view) => {
        const versions = view.versions(id);
        print(command, versions, () => showVersions(versions, view.get(id)?.redacted));
      }),
  );
}

function addHistoryReads(program: Command): void {
  verb(program, "log [id]", "the history of the ledger, or of one item", ["reliance log", "reliance log region"])
    .alias("history")
    .option("--after <seq>", "begin after this position", wholeNumber)
    .option("--up-to <seq>", "end at this position", wholeNumber)
    .action((id: string | undefined, range, command: Command) =>
      reading(command, async (ledger) => {
        const history = await ledger.history(id, range);
        const isUnknown = history.length === 0 && Object.keys(range).length === 0 && !globalsOf(command).json;
        if (id !== undefined && isUnknown) itemOf(ledger, id);
        print(command, history, (most) => showHistory(ledger, history, screenful(most), most));
      }),
    );

  verb(program, "search <words...>", "find what any version has said", ["reliance search eu customers"])
    .option("--limit <count>", "the most hits (default: 20)", wholeNumber)
    .action((words: string[], options, command: Command) =>
      reading(command, async (ledger) => {
        const hits = await ledger.search(words.join(" "), options);
        print(command, hits, () => (hits.length > 0 ? showHits(hits) : ["Nothing has those words."]));
      }),
    );

  verb(program, "at <seq> [verb...]", "read the ledger as it was (the same as --at)", [
    "reliance at 3",
    "reliance at 3 why rollout",
  ])
    .allowUnknownOption()
    .action(async (seq: string, [name = "status", ...rest]: string[], _, command: Command) => {
      const readers = program.commands.filter(({ options }) => options.some(({ long }) => long === "--at"));
      const reader = readers.find((each) => each.name() === name);
      if (!reader) command.error(`error: at takes one of ${readers.map((each) => each.name()).join(", ")}`);
      await reader.parseAsync(["--at", seq, ...rest], { from: "user" });
    });
}

export function addReads(program: Command): void {
  addViewReads(program);
  addHistoryReads(program);
}
