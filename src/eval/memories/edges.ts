import { idOf } from "../../core/model/item.js";
import { isSelection } from "../../core/model/selection.js";
import { extract, parseTranscript } from "../../hosts/transcripts/index.js";
import { Random } from "../random.js";
import { type Entry, isAction, isWork } from "../tasks/entry.js";
import { asChat } from "../tasks/transcript.js";

/** By the step of each line of work: alternative sets of the earlier lines that it rests on. Empty sets do not count. */
export type Edges = Map<number, Entry[][]>;
export type EdgeSource = (entries: readonly Entry[]) => Edges | Promise<Edges>;

/** Chances for each true edge: that it is lost, and that a false one is put beside it. */
export interface Noise {
  readonly dropped: number;
  readonly added: number;
}

const canSupport = (entry: Entry): boolean => !isAction(entry) && entry.type !== "note" && entry.type !== "withdrawal";

export function declared({ dropped, added }: Noise = { dropped: 0, added: 0 }): EdgeSource {
  return (entries) => {
    const [edges, latest] = [new Map() as Edges, new Map<string, Entry>()];
    for (const entry of entries) {
      if (isWork(entry)) {
        const random = new Random(entry.text);
        // Only what is older than the work's first telling, since a false edge that closed a cycle would be noticed.
        const stranger = () => {
          const names = [...latest.keys()];
          const older = latest.has(entry.name) ? names.slice(0, names.indexOf(entry.name)) : names;
          return random.sample(older.map((name) => latest.get(name) as Entry).filter(canSupport), 1);
        };
        // Drawn whatever the rates, so that the errors at one rate are among those at a higher.
        const draws = entry.reasons.map((set) =>
          set.map(({ name }) => ({ name, drop: random.next(), add: random.next() })),
        );
        const sets = draws.map((set) =>
          set.flatMap(({ name, drop, add }) => [
            ...(drop < dropped ? [] : [latest.get(name) as Entry]),
            ...(add < added ? stranger() : []),
          ]),
        );
        edges.set(entry.step, sets);
      }
      latest.set(entry.name, entry);
    }
    return edges;
  };
}

/** What the extractor finds in the story told as a chat log. It is given no hint, and no option. */
export const extracted: EdgeSource = async (entries) => {
  const chat = asChat(entries);
  const messages = chat.map(({ message }) => message);
  const { commands } = await extract(parseTranscript(JSON.stringify(messages), { format: "openai" }));
  const records = commands.filter((command) => command.op === "record");
  const told = new Map(records.map(({ id, source }) => [id, chat[Number(source?.split("#").at(-1))]?.tells]));
  const edges: Edges = new Map();
  for (const { id, kind, reliesOn = [] } of records) {
    const work = told.get(id);
    if (!work || !isWork(work) || kind === "observation" || kind === "artifact") continue;
    const members = reliesOn.flatMap((member) => (isSelection(member) ? [] : (told.get(idOf(member)) ?? [])));
    const set = [...new Set(members)].filter((member) => canSupport(member) && member.name !== work.name);
    edges.set(work.step, [set]);
  }
  return edges;
};
