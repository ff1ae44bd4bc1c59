import { wordsIn, wordsOfVersion } from "../../core/model/characters.js";
import { lazily } from "../../core/model/collections.js";
import { type Cause, type Evidence, explain } from "../../core/reads/explain.js";
import { type Archive, busiest, type Facts, type ListFilter, type Source } from "../read/source.js";
import type { Packed, PackedCause, PackedItem, PackedPosition } from "./format.js";

function sourceOf(packed: Packed, position: PackedPosition): Source {
  const rows = position.rows.map((place) => packed.rows[place]);
  const places = new Map(rows.map(({ id }, place) => [id, place]));
  const dependents = rows.map((): string[] => []);
  for (const { id, sets = [], strangers } of rows) {
    const members = new Set(sets.flat().map((cause) => (typeof cause === "number" ? cause : cause[0])));
    for (const stranger of strangers ?? []) members.delete(stranger);
    for (const member of members) dependents[member].push(id);
  }
  const placeOf = (id: string) => places.get(id) as number;
  const factsOf = ({ id, text, title = text, traits }: PackedItem): Facts => ({
    id,
    text,
    title,
    ...packed.traits[traits],
  });
  const causeOf = (cause: PackedCause): Cause =>
    typeof cause === "number"
      ? { id: rows[cause].id, version: 1, state: "holds" }
      : { id: rows[cause[0]].id, ...cause[1] };
  const fits = ({ traits }: PackedItem, { kind, status }: ListFilter): boolean =>
    (!kind || packed.traits[traits].kind === kind) && (!status || packed.traits[traits].status === status);
  const versions: Source["versions"] = (id) => {
    const row = rows[placeOf(id)];
    const { version, text, data, force, scope, fingerprint, provenance } = factsOf(row);
    return [...(row.earlier ?? []), { version, text, data, force, scope, fingerprint, provenance }];
  };
  const evidence: Evidence = {
    facts: (id) => factsOf(rows[placeOf(id)]),
    isEffect: (id) => packed.traits[rows[placeOf(id)].traits].phase !== undefined,
    grounds: (id) => rows[placeOf(id)].sets?.map((set) => set.map(causeOf)) ?? [],
    wording: (id, wanted) => versions(id).find(({ version }) => version === wanted),
  };
  return {
    overview: position.overview,
    get: (id) => (places.has(id) ? evidence.facts(id) : undefined),
    items({ after, limit, newestFirst, ...filter }) {
      const step = newestFirst ? -1 : 1;
      const found: Facts[] = [];
      let at = after === undefined ? (newestFirst ? rows.length - 1 : 0) : placeOf(after) + step;
      for (; rows[at] && found.length !== limit; at += step) if (fits(rows[at], filter)) found.push(factsOf(rows[at]));
      return found;
    },
    count: (filter = {}) => rows.filter((row) => fits(row, filter)).length,
    hubs: () => busiest(rows.map(({ id }, at) => [id, dependents[at].length])),
    restsOnOutside: () => position.restsOnOutside,
    grounds: evidence.grounds,
    dependents: (id) => dependents[placeOf(id)],
    versions,
    why: (id) => explain(evidence, id),
    key: (id) => new Map(position.keys).get(id) as string,
  };
}

/** Finds what the ledger's search would, but in creation order. */
function searcher(source: Source): Archive["search"] {
  const entries = source.items({}).flatMap(({ id }) =>
    source
      .versions(id)
      .toReversed()
      .map((wording) => ({ found: { id, ...wording }, said: ` ${wordsOfVersion(id, wording).join(" ")}` })),
  );
  return async (words, limit) => {
    const beginnings = wordsIn(words).map((word) => ` ${word}`);
    const hits = entries.filter(({ said }) => beginnings.length > 0 && beginnings.every((each) => said.includes(each)));
    return hits.slice(0, limit).map(({ found }) => found);
  };
}

/** A report's contents, read as the server reads a ledger. */
export function unpackReport(packed: Packed): Archive {
  const [enforcements, requests] = [new Map(packed.enforcements), new Map(packed.requests)];
  const present: Source = { ...sourceOf(packed, packed.positions[0]), enforcement: (id) => enforcements.get(id) ?? {} };
  /** The last position asked for, since the page asks several things of each. */
  let past = present;
  const search = lazily(() => searcher(present));
  return {
    async at(seq = present.overview.seq) {
      const position = packed.positions[present.overview.seq - seq];
      if (!position) throw new Error(`This report does not hold step ${seq}.`);
      if (seq === present.overview.seq) return present;
      if (seq !== past.overview.seq) past = sourceOf(packed, position);
      return past;
    },
    history: async (upTo, limit) => packed.history.filter(({ seq }) => seq <= upTo).slice(0, limit),
    request: async (proposal) => requests.get(proposal),
    search: (words, limit) => search()(words, limit),
  };
}
