import type { Item, Ledger, Member } from "../../index.js";
import type { Checked, Support } from "../../model/commands.js";
import { refuse } from "../../model/errors.js";
import { idOf } from "../../model/item.js";
import { isSelection } from "../../model/selection.js";
import { quote } from "../../model/wording.js";

const idsIn = (set: readonly Support[]): string[] => set.flatMap((member) => (isSelection(member) ? [] : idOf(member)));

/** The positions of the first and the last change that the model has not been shown. */
interface Unread {
  readonly first: number;
  readonly last: number;
  /** Someone decided it. A probe's findings are too many to announce. */
  readonly isCorrection: boolean;
}

/**
 * What one model has yet to read. The handle's own `seen` will not do: it moves with every `sync` and write, and a
 * model learns nothing from those.
 */
export class Reader {
  readonly #ledger: Ledger;
  readonly #unread = new Map<string, Unread>();
  #seq: number;

  /** What stood at `seq` counts as read. */
  constructor(ledger: Ledger, seq: number) {
    this.#ledger = ledger;
    this.#seq = seq;
  }

  /** The items that others corrected, and that the model has not been shown since. */
  get corrections(): string[] {
    return [...this.#unread].filter(([, unread]) => unread.isCorrection).map(([id]) => id);
  }

  /** Notes what was written since the last call, but for the model's own write at `own`. */
  async catchUp(own?: number): Promise<void> {
    const ledger = this.#ledger;
    await ledger.sync();
    const upTo = ledger.seq;
    if (upTo === this.#seq) return;
    for (const { seq, actor, events } of await ledger.history(undefined, { after: this.#seq, upTo })) {
      if (seq === own && actor.name === ledger.actor.name) continue;
      for (const event of events) {
        const isNews = "version" in event || event.type === "retracted" || event.type === "disputed";
        if (!isNews || !("id" in event)) continue;
        const { first = seq, isCorrection = false } = this.#unread.get(event.id) ?? {};
        this.#unread.set(event.id, { first, last: seq, isCorrection: isCorrection || event.type !== "probed" });
      }
    }
    this.#seq = upTo;
  }

  /** Notes that the model was shown these items as they stand. */
  shown(isShown: (item: Item) => boolean): void {
    for (const id of this.#unread.keys()) if (isShown(this.#ledger.get(id) as Item)) this.#unread.delete(id);
  }

  /** Refuses to write over or vouch for a change that the model has not read. What it may only propose, a person reads. */
  checkOverwrite(command: Checked, seen = 0): void {
    if (command.op !== "revise" && command.op !== "put" && command.op !== "confirm") return;
    const { id } = command;
    const unread = this.#unread.get(id);
    const { authority } = this.#ledger.get(id) ?? {};
    if (!unread?.isCorrection || unread.last <= seen || authority === "user" || authority === "system") return;
    refuse("conflict", `Someone else changed ${quote(id)} at seq ${unread.last}, and you have not read that.`);
  }

  /** The command with each member that has unread changes pinned to the version that was read. */
  pinned(command: Checked): Checked {
    const { reliesOn, supports, answers } = command as Partial<Checked<"put">>;
    if (reliesOn && supports) return command;
    const declared = reliesOn ? [reliesOn].filter((set) => set.length > 0) : supports;
    const answered = answers ?? this.#rewritten(command)?.answers;
    let sets: readonly (readonly Support[])[] = declared ?? this.#pinnedAfresh(command);
    if (answered !== undefined && (declared || sets.length > 0 || !this.#rewritten(command))) {
      sets = (sets.length > 0 ? sets : [[]]).map((set) => (idsIn(set).includes(answered) ? set : [...set, answered]));
    }
    if (!sets.some((set) => idsIn(set).some((id) => this.#unread.has(id)))) return command;
    const pins = sets.map((set) => set.map((member) => (isSelection(member) ? member : this.#pin(member))));
    return { ...command, reliesOn: undefined, supports: pins } as Checked;
  }

  /** The item whose supports the command may replace or add to. */
  #rewritten(command: Checked): Item | undefined {
    const rewrites = ["revise", "put", "reaffirm", "justify", "intend"].includes(command.op);
    return rewrites ? this.#ledger.get((command as Checked<"revise">).id) : undefined;
  }

  /** The sole set that the ledger pins afresh for a command that names none. */
  #pinnedAfresh(command: Checked): Support[][] {
    const sets = this.#rewritten(command)?.supports;
    if (sets?.length !== 1 || command.op === "justify" || ("material" in command && command.material === false))
      return [];
    return [
      [...sets[0].map(({ id, inferred }) => ({ id, inferred })), ...(this.#rewritten(command)?.selections ?? [])],
    ];
  }

  #pin(member: Member): Member {
    const given = typeof member === "string" ? { id: member } : member;
    const unread = this.#unread.get(given.id);
    if (!unread || "version" in given) return member;
    const versions = this.#ledger.versions(given.id);
    const { version } = versions.findLast(({ provenance }) => provenance.seq < unread.first) ?? versions[0];
    return { ...given, version };
  }
}
