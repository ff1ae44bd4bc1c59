import { hasCode } from "../../core/model/errors.js";
import { type Item, isWithdrawn } from "../../core/model/item.js";
import { type Ledger, open } from "../../index.js";
import { type Entry, entryOf, verdictOf, withoutReasons } from "../tasks/entry.js";
import { translator } from "./commands.js";
import type { EdgeSource } from "./edges.js";
import type { Architecture } from "./memory.js";

const BRIEF_SHARE = 0.25;

function needingRepair(ledger: Ledger): string[] {
  const { agenda, stale } = ledger.status();
  return [...agenda.map(({ id }) => id), ...stale];
}

/** The story has told the right repair, so what is still listed was a false alarm. It has been looked at too. */
async function dismissFalseAlarms(ledger: Ledger): Promise<void> {
  const stands = (id: string) => !isWithdrawn((ledger.get(id) as Item).status);
  await ledger.apply(
    needingRepair(ledger).map((id) => {
      const sets = (ledger.get(id) as Item).supports.map((set) => set.map((member) => member.id).filter(stands));
      return { op: "revise", id, supports: sets.filter((set) => set.length > 0) };
    }),
  );
}

/** The delegate has a ledger of its own, and gets nothing but the slice. */
async function handOff(from: Ledger, work: readonly string[]): Promise<Ledger> {
  const delegate = await open(":memory:");
  await delegate.accept(from.slice({ task: "Carry this work on.", for: work }));
  await from.close();
  return delegate;
}

function briefOf(ledger: Ledger, maxTokens: number): string {
  for (let size = Math.ceil(maxTokens * BRIEF_SHARE); ; size *= 2) {
    try {
      return ledger.brief({ maxTokens: size }).text;
    } catch (error) {
      if (!hasCode(error, "overflow")) throw error;
    }
  }
}

function sentenceOf({ id, kind, text, phase, data, scope }: Item): string {
  if (kind !== "effect") return text;
  const type = phase === "done" ? "finish" : "start";
  return entryOf({ step: data as number, type, name: id, regions: scope.region, reasons: [] }).text;
}

/** A ledger. The agent sees what it has reopened and its brief, and can get any item by name. */
export function ledgerMemory(edgesOf: EdgeSource): Architecture {
  return async ({ maxTokens }) => {
    const entries: Entry[] = [];
    const breaks: { after: number; handedOver?: readonly string[] }[] = [];
    let ledger = await open(":memory:");
    return {
      observe: (entry) => entries.push(entry),
      endSession: (handedOver) => breaks.push({ after: entries.length, handedOver }),
      // Sessions are written only now, so that the extractor reads each story once.
      async context() {
        const commandOf = translator(await edgesOf(entries));
        let [written, isDelegate] = [0, false];
        const writeUpTo = async (end: number) => {
          // A delegate has only the versions in its slice, and what it wrote itself.
          const have = (line: Entry) =>
            !isDelegate || line.step > written || ledger.get(line.name)?.text === withoutReasons(line).text;
          await ledger.apply(entries.slice(written, end).flatMap((entry) => commandOf(entry, have) ?? []));
          written = end;
        };
        for (const { after, handedOver } of breaks) {
          await writeUpTo(after);
          if (handedOver) [ledger, isDelegate] = [await handOff(ledger, handedOver), true];
          else await dismissFalseAlarms(ledger);
        }
        await writeUpTo(entries.length);
        return `${verdictOf(needingRepair(ledger))}\n${briefOf(ledger, maxTokens)}`;
      },
      search(words) {
        const items = words.split(/[\s,]+/).flatMap((word) => (word && ledger.get(word)) || []);
        return items
          .filter(({ status }) => !isWithdrawn(status))
          .map(sentenceOf)
          .join("\n");
      },
      close: () => ledger.close(),
    };
  };
}
