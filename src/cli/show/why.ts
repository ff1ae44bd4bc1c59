import type { Inference, Pin } from "../../core/model/item.js";
import type { Explanation } from "../../index.js";
import { showChange } from "./change.js";
import { troubles } from "./item.js";
import { argument, count, paint, section, showId, showStatus } from "./text.js";
import { byWhom, type Items, itemRows, label, showInference, showSelection, standing } from "./wording.js";

type Cause = Explanation["because"][number][number];

/** One member, or several that are needed together. `lead` joins it to the alternative before it. */
interface Branch {
  readonly lead: string;
  readonly causes: readonly Cause[];
}

interface Place extends Branch {
  readonly margin: string;
  readonly isLast: boolean;
  /** The items that lead here from the margin. */
  readonly path: readonly string[];
}

/** A deeper branch starts again at the margin, which keeps the output of a long chain linear. */
const WIDEST_MARGIN = 3 * 12;

function branchesOf({ because }: Explanation): Branch[] {
  if (because.length === 1) return because[0].map((cause) => ({ lead: "", causes: [cause] }));
  return because.map((causes, at) => ({ lead: at === 0 ? "either " : "or ", causes }));
}

/** Draws each item in full once. Wherever else it comes up, it takes one line. */
class Tree {
  readonly #entries: ReadonlyMap<string, Explanation>;
  readonly #drawn = new Set<string>();
  readonly #changesShown = new Set<string>();
  readonly #tops: Set<Explanation>;
  readonly #stack: Place[] = [];

  constructor(entries: readonly Explanation[]) {
    this.#entries = new Map(entries.map((entry) => [entry.id, entry]));
    this.#tops = new Set([entries[0]]);
  }

  *lines(): Generator<string> {
    for (const top of this.#tops) {
      yield "";
      yield [paint("bold", showId(top.id)), standing(top), this.#words(top)].join("  ").trimEnd();
      yield* this.#open(top, "", [], []);
      for (let place = this.#stack.pop(); place; place = this.#stack.pop()) yield* this.#branch(place);
    }
  }

  *#branch({ lead, causes, margin, isLast, path }: Place): Generator<string> {
    const start = paint("dim", `${margin}${isLast ? "└─" : "├─"} ${lead}`);
    const inner = margin + (isLast ? "   " : "│  ");
    if (causes.length !== 1) {
      yield start + paint("dim", "all of");
      const members = causes.map((cause) => ({ lead: "", causes: [cause] }));
      return this.#push(members, inner, path);
    }

    const [{ id, version, state, inferred }] = causes;
    const entry = this.#entries.get(id) as Explanation;
    const notes = inferred ? [showInference(inferred)] : [];
    const old = state === "changed" && !this.#changesShown.has(`${version} ${id}`) && this.#oldOf(entry, version);
    if (old) notes.push(...showChange(old, entry));
    const change = showStatus("reopened", `changed (v${version} → v${entry.version})`);
    const news =
      state === "added" ? showStatus("reopened", "added") : state === "changed" && version !== entry.version && change;
    if (state === "added")
      notes.push(paint("dim", `it was not there for this work; written ${byWhom(entry.provenance)}`));
    if (state === "changed" && !news && entry.status === "valid")
      notes.push(paint("dim", "it is no longer pinned to briefs"));
    const label = !news ? standing(entry) : entry.status === "valid" ? news : `${news}, ${standing(entry)}`;
    const line = `${start}${showId(id)}  ${label}  `;

    if (inner.length > WIDEST_MARGIN && entry.because.length > 0 && !this.#drawn.has(id)) this.#tops.add(entry);
    if (this.#drawn.has(id) || this.#tops.has(entry)) {
      const where = path.includes(id) ? "(a cycle: see above)" : this.#drawn.has(id) ? "(see above)" : "(see below)";
      yield line + paint("dim", where);
      for (const note of notes) yield `${paint("dim", inner)}  ${note}`;
    } else {
      yield (line + (old && old.text !== entry.text ? "" : this.#words(entry))).trimEnd();
      yield* this.#open(entry, inner, path, notes);
    }
  }

  *#open(entry: Explanation, margin: string, path: readonly string[], notes: readonly string[]): Generator<string> {
    this.#drawn.add(entry.id);
    const rail = paint("dim", margin + (entry.because.length > 0 ? "│ " : "  "));
    const selections =
      entry.status === "valid"
        ? (entry.selections ?? []).map((one) => paint("dim", `relies on ${showSelection(one)}`))
        : [];
    for (const note of [...notes, ...troubles(entry), ...selections]) yield rail + note;
    this.#push(branchesOf(entry), margin, [...path, entry.id]);
  }

  #oldOf(entry: Explanation, version: number): Explanation["was"][number] | undefined {
    this.#changesShown.add(`${version} ${entry.id}`);
    return entry.was.find((wording) => wording.version === version);
  }

  #words(entry: Explanation): string {
    return label(entry, 160);
  }

  #push(branches: readonly Branch[], margin: string, path: readonly string[]): void {
    for (let at = branches.length - 1; at >= 0; at--) {
      this.#stack.push({ ...branches[at], margin, path, isLast: at === branches.length - 1 });
    }
  }
}

/** An explanation leaves out the members that are not at fault, but a guess at an edge should always be open to view. */
function otherGuesses(items: Items, { id, because }: Explanation): string[] {
  const shown = new Set(because.flat().map((cause) => cause.id));
  const guesses =
    items
      .get(id)
      ?.supports.flat()
      .filter((pin) => pin.inferred && !shown.has(pin.id)) ?? [];
  const show = ({ id, inferred }: Pin): string[] => [
    ...itemRows(items, [id], standing),
    `  ${showInference(inferred as Inference)}`,
  ];
  return section("Its other inferred edges", guesses, (pins) => pins.flatMap(show), Number.POSITIVE_INFINITY);
}

/** A proof shows one set, which would otherwise pass for the item's only reason. */
function otherSets(items: Items, { id, because }: Explanation): string[] {
  const others = (items.get(id)?.supports.length ?? 0) - because.length;
  if (others <= 0) return [];
  return ["", paint("dim", `It has ${count(others, "other support set")}: reliance get ${argument(id)}`)];
}

/** No edge leads to these, so the tree does not show them. */
function changesUnder(items: Items, { review = [] }: Explanation): string[] {
  const rows = (ids: readonly string[]): string[] => itemRows(items, ids, standing);
  return section("To review, since it was done before these changed", review, rows, Number.POSITIVE_INFINITY);
}

/** An explanation as a tree, in time and size that are linear in its items and edges. */
export function* showWhy(items: Items, entries: readonly Explanation[]): Generator<string> {
  yield* new Tree(entries).lines();
  yield* changesUnder(items, entries[0]);
  yield* otherSets(items, entries[0]);
  yield* otherGuesses(items, entries[0]);
}
