import type { Folder } from "../../coding/folder.js";
import { hasCheckouts } from "../../core/model/checkouts.js";
import { getOrMake } from "../../core/model/collections.js";
import type { Cause } from "../../core/reads/explain.js";
import type { Item, Ledger, LedgerView } from "../../index.js";
import { documentOf } from "../document.js";
import { withRedaction } from "../live/archive.js";
import { enforcementOf } from "../live/enforcement.js";
import { historyOf, requestOf } from "../live/history.js";
import { isLookedAt } from "../live/outside.js";
import type { Packed, PackedCause, PackedItem, PackedPosition, Traits } from "./format.js";

const TRANSACTIONS = 1000;
const POSITIONS = 100;
/** Each earlier position costs a replay, so a report holds as many as this many items and transactions pay for. */
const REPLAY_BUDGET = 30_000;

/** Keeps each distinct value once. */
class DistinctValues<T> {
  readonly values: T[] = [];
  readonly #places = new Map<string, number>();

  add(value: T): number {
    return getOrMake(this.#places, JSON.stringify(value), () => this.values.push(value) - 1);
  }
}

function positionOf(
  view: LedgerView,
  present: LedgerView,
  traits: DistinctValues<Traits>,
  rows: DistinctValues<PackedItem>,
): PackedPosition {
  const items = view.items().map((item) => withRedaction(item, present));
  const places = new Map(items.map(({ id }, place) => [id, place]));
  const packCause = ({ id, ...rest }: Cause): PackedCause => {
    const member = places.get(id) as number;
    return rest.version === 1 && rest.state === "holds" && Object.keys(rest).length === 2 ? member : [member, rest];
  };
  const packRow = ({ id, text, title, supports, ...rest }: Item): number => {
    const sets = view.grounds(id);
    const members = rest.selections && new Set(supports.flat().map((pin) => pin.id));
    const strangers = members && sets.flat().flatMap(({ id }) => (members.has(id) ? [] : (places.get(id) as number)));
    return rows.add({
      id,
      text,
      title: title === text ? undefined : title,
      traits: traits.add(rest),
      sets: sets.length > 0 ? sets.map((set) => set.map(packCause)) : undefined,
      strangers,
      earlier: rest.version > 1 ? view.versions(id).slice(0, -1) : undefined,
    });
  };
  const overview = view.status();
  const keys = overview.inDoubt.map((id) => [id, view.key(id)] as const);
  return { overview, rows: items.map(packRow), keys, restsOnOutside: hasCheckouts(view) || items.some(isLookedAt) };
}

/** A ledger as a report holds it. */
export async function packReport(ledger: Ledger, folder?: Folder): Promise<Packed> {
  const [traits, rows] = [new DistinctValues<Traits>(), new DistinctValues<PackedItem>()];
  const { seq } = ledger;
  const positions = [positionOf(ledger, ledger, traits, rows)];
  const earlier = Math.min(seq, POSITIONS, Math.floor(REPLAY_BUDGET / (positions[0].rows.length + seq + 1)));
  for (let back = 1; back <= earlier; back++)
    positions.push(positionOf(await ledger.at(seq - back), ledger, traits, rows));
  const approved = positions.flatMap(({ overview }) => overview.awaiting.filter((each) => each.approved));
  const proposals = [...new Set(approved.map(({ proposal }) => proposal))];
  return {
    ...{ time: new Date().toISOString(), traits: traits.values, rows: rows.values, positions },
    history: await historyOf(ledger, Math.max(0, seq - TRANSACTIONS), seq),
    requests: await Promise.all(proposals.map(async (id) => [id, await requestOf(ledger, id)] as const)),
    enforcements: ledger.items({ kind: "instruction" }).map(({ id }) => [id, enforcementOf(ledger, id, folder)]),
  };
}

/** The inspector and the ledger as one HTML document, which is read-only and needs no network. */
export async function reportOf(ledger: Ledger, title: string, folder?: Folder): Promise<string> {
  return documentOf({ title, report: await packReport(ledger, folder) }).html;
}
