import { presentScope } from "../../coding/project/speaker.js";
import { readJson, readText } from "../../core/platform/input.js";
import { type LedgerView, renderSlice, type Slice, type SliceResult } from "../../index.js";
import { count, section, showId } from "../show/text.js";
import { gist, itemSection, standing } from "../show/wording.js";
import { wholeNumber } from "../values.js";
import { exitingUnless, type Verb } from "../verb.js";

const showCheck = (view: LedgerView, { missing, stale, ok }: ReturnType<LedgerView["checkBoundary"]>): string[] => [
  ...section("Missing, word for word", missing, (id) => [showId(id), gist(view.get(id), 400)]),
  ...itemSection(view, "Outdated wording is still there", stale, (item) => `now v${item.version}, ${standing(item)}`),
  "",
  ok ? "Nothing is lost, and nothing is outdated." : "To mend it: reliance patch-summary FILE",
];

export function addBoundary(program: Verb): void {
  program
    .verb("brief", "print the context for one model call", "brief --max-tokens 2000 --scope region=EU", "brief --at 12")
    .option("--max-tokens <count>", "how long it may be; exit 1 if the rules do not fit", wholeNumber)
    .takes("scope")
    .reads(
      (view, { maxTokens, scope }, { folder }) =>
        view.brief({ maxTokens, scope: { ...presentScope(view, folder), ...scope } }),
      (_, { text }) => text,
    );
  program
    .verb("check-boundary <file>", "exit 1 if a summary lost a rule, or kept old wording", "check-boundary summary.md")
    .takes("scope")
    .reads(async (view, { file, scope }) => {
      const found = view.checkBoundary(await readText(file), { scope });
      return exitingUnless(found.ok, found);
    }, showCheck);
  program
    .verb("patch-summary <file>", "print a summary with what it lost put back", "patch-summary summary.md > mended.md")
    .takes("scope")
    .reads(
      async (view, { file, scope }) => view.patchSummary(await readText(file), { scope }),
      (_, text) => text,
    );

  const task = '--task "Size the US cluster" --for capacity';
  program
    .verb("slice", "print what a delegate needs for a task, as JSON", `slice ${task} --scope region=US > slice.json`)
    .takes("task", "for", "scope", "budget")
    .reads((view, request) => view.slice(request));
  program
    .verb("handoff [id]", "print a slice, and record that it was handed over", `handoff sizing ${task} > slice.json`)
    .option("--to <name>", "who must be told if the handoff reopens")
    .takes("task", "for", "scope", "budget", "id")
    .works((ledger, request, verb) => ledger.handoff({ ...request, id: verb.required("id") }));
  program
    .verb("render-slice <file>", "turn a slice into a prompt for its receiver", "render-slice slice.json")
    .runs(async ({ file }, verb) => {
      const text = renderSlice((await readJson(file)) as Slice);
      verb.print(text, () => text);
    });
  program
    .verb("accept <file>", "take in a slice from another ledger", "--db child.db accept slice.json")
    .runs(async ({ file }, verb) => {
      const slice = (await readJson(file)) as Slice;
      const heading = () => `Accepted a slice of ${count(slice.items.length, "item")}`;
      await verb.write(async (ledger) => [await ledger.accept(slice), heading()], { create: true, lists: true });
    });
  program
    .verb("result", "print the work done on an accepted slice, as JSON", "--db child.db result > result.json")
    .works((ledger) => ledger.result());
  program
    .verb(
      "merge <file>",
      "take in a delegate's result",
      "reliance --db child.db result | reliance merge - --prefix size/",
    )
    .option("--prefix <text>", "goes before each of the delegate's ids")
    .runs(async ({ file, ...options }, verb) => {
      const result = (await readJson(file)) as SliceResult;
      const heading = () => `Merged a result of ${count(result.items.length, "item")}`;
      await verb.write(async (ledger) => [await ledger.merge(result, options), heading()], { lists: true });
    });
}
