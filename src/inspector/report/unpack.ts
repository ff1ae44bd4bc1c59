import { folded } from "../../model/characters.js";
import { type Evidence, explain } from "../../reads/explain.js";
import { cardOf, stateOf } from "../read/cards.js";
import type { Archive, Facts, Link, Match, Source } from "../read/source.js";
import type { Frame, Packed, PackedLink, Row } from "./packed.js";

function sourceOf(packed: Packed, frame: Frame): Source {
  const rows = frame.rows.map((place) => packed.rows[place]);
  const places = new Map(rows.map(({ id }, place) => [id, place]));
  const dependents = rows.map((): string[] => []);
  for (const { id, sets = [] } of rows) {
    for (const link of sets.flat()) {
      const ids = dependents[typeof link === "number" ? link : link[0]];
      if (ids.at(-1) !== id) ids.push(id);
    }
  }
  const rowOf = (id: string): Row => rows[places.get(id) as number];
  const factsOf = ({ id, text, traits }: Row): Facts => ({ id, text, ...packed.traits[traits] });
  const linkOf = (link: PackedLink): Link => {
    const [member, version, current, inferred] = typeof link === "number" ? [link, 1, true] : link;
    return { id: rows[member].id, version, current, inferred };
  };
  const source: Source = {
    overview: frame.overview,
    listings: rows.map(({ id, traits }, at) => ({ id, kind: packed.traits[traits].kind, pins: dependents[at].length })),
    get: (id) => (places.has(id) ? factsOf(rowOf(id)) : undefined),
    withStatus: (status) => rows.filter(({ traits }) => packed.traits[traits].status === status).map(factsOf),
    sets: (id) => rowOf(id).sets?.map((links) => links.map(linkOf)) ?? [],
    dependents: (id, limit) => dependents[places.get(id) as number].slice(0, limit),
    versions(id) {
      const { version, text, data, force, scope, fingerprint, provenance } = factsOf(rowOf(id));
      return [...(rowOf(id).earlier ?? []), { version, text, data, force, scope, fingerprint, provenance }];
    },
    why: (id) => explain(evidence, id),
  };
  const evidence: Evidence = {
    facts: (id) => factsOf(rowOf(id)),
    isEffect: (id) => packed.traits[rowOf(id).traits].phase !== undefined,
    grounds: (id) =>
      source.sets(id).map((links) =>
        links.map((link) => {
          const { current: _, ...pin } = link;
          return { ...pin, state: stateOf(link, factsOf(rowOf(link.id))) };
        }),
      ),
    wording: (id, wanted) => source.versions(id).find(({ version }) => version === wanted),
  };
  return source;
}

/** Finds the versions that have every word, in creation order. */
function searcher(source: Source): (words: string, limit: number) => Match[] {
  const entries = source.listings.flatMap(({ id }) =>
    source
      .versions(id)
      .toReversed()
      .map((wording) => ({ id, wording, said: folded(`${id} ${wording.text} ${JSON.stringify(wording.data) ?? ""}`) })),
  );
  return (words, limit) => {
    const wanted = folded(words).split(/\s+/);
    const found = entries.filter(({ said }) => wanted.every((word) => said.includes(word)));
    return found.slice(0, limit).map(({ id, wording }) => {
      const facts = source.get(id) as Facts;
      return { ...cardOf({ ...facts, ...wording }), outdated: wording.version !== facts.version };
    });
  };
}

/** A report's contents, read as the server reads a ledger. */
export function unpack(packed: Packed): Archive {
  const present = sourceOf(packed, packed.frames[0]);
  let search: ReturnType<typeof searcher> | undefined;
  return {
    async at(seq = present.overview.seq) {
      const frame = packed.frames[present.overview.seq - seq];
      if (!frame) throw new Error(`This report does not hold position ${seq}. “reliance ui” shows all of history.`);
      return frame === packed.frames[0] ? present : sourceOf(packed, frame);
    },
    moments: async (upTo, limit) => packed.moments.filter(({ seq }) => seq <= upTo).slice(0, limit),
    async search(words, limit) {
      search ??= searcher(present);
      return search(words, limit);
    },
  };
}
