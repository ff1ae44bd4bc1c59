import { reachableFrom } from "../../core/model/collections.js";
import { isWithdrawn, JUDGED, type Wording } from "../../core/model/item.js";
import { levelOfSet } from "../../core/reads/explain.js";
import type { Explanation } from "../../index.js";
import { displayName } from "../present/names.js";
import { cardOf, MOST, portionOf, ruleTermsOf, wholeCardOf } from "./cards.js";
import { memberOf, memberSetsOf, troubleAt } from "./members.js";
import { proposalOf } from "./proposal.js";
import type { Facts, Source } from "./source.js";

export type ItemDetail = NonNullable<ReturnType<typeof detailOf>>;

const FIRST_VERSIONS = 4;

/** From the version that was relied on to the present one. Of many: the first few, the last two, and the breaking one. */
function trailOf(source: Source, { id, was: [was] }: Explanation): Wording[] {
  const since = was ? source.versions(id).filter(({ version }) => version >= was.version) : [];
  const breaking = was?.brokenBy?.version ?? 0;
  return since.filter(
    ({ version }, at) =>
      at < FIRST_VERSIONS || at >= since.length - 2 || version === breaking || version === breaking - 1,
  );
}

/** The items at which a change or a doubt begins, and was not just passed on. */
function originsIn(source: Source, entries: readonly Explanation[]) {
  const causes = entries.flatMap(({ because }) => because.flat());
  const added = new Set(causes.flatMap(({ id, state }) => (state === "added" ? id : [])));
  const origins = entries.slice(1).filter(({ id, was, status, because }) => {
    const passesOn = status === "reopened" || (status === "uncertain" && because.length > 0);
    return added.has(id) || was.length > 0 || (status !== "valid" && !passesOn);
  });
  return portionOf(source, origins, (entry) => {
    return { entry, name: displayName(entry), isAdded: added.has(entry.id), trail: trailOf(source, entry) };
  });
}

/** The nearest part of an explanation, depth first. `or` begins another alternative. No item is explained twice. */
function outline(source: Source, entries: readonly Explanation[]) {
  const { most = MOST } = source;
  const near = new Map(entries.slice(0, most).map((entry) => [entry.id, entry]));
  const explained = new Set([entries[0].id]);
  const below = ({ because }: Explanation, depth: number) =>
    because
      .flatMap((set, place) =>
        set.filter(({ id }) => near.has(id)).map((cause, at) => ({ cause, depth, or: place > 0 && at === 0 })),
      )
      .reverse();
  const steps = [];
  const pending = below(entries[0], 0);
  for (let next = pending.pop(); next && steps.length < 2 * most; next = pending.pop()) {
    const { cause, depth, or } = next;
    steps.push({ member: memberOf(source, cause), depth, or });
    if (explained.has(cause.id)) continue;
    explained.add(cause.id);
    for (const further of below(near.get(cause.id) as Explanation, depth + 1)) pending.push(further);
  }
  return { steps, unshown: entries.length - explained.size };
}

/** What stands in the place of a superseded item, however many came between. */
function successorOf(source: Source, { id }: Facts) {
  const [, ...later] = reachableFrom([id], (each) => [source.get(each)?.supersededBy ?? each]);
  return later.map((each) => wholeCardOf(source, each)).find(({ status }) => !isWithdrawn(status));
}

/** `version` is an earlier one that the person was led to. */
export function detailOf(source: Source, id: string, version?: number) {
  const item = source.get(id);
  if (!item) return null;
  const [entries, versions, sets] = [source.why(id), source.versions(id), memberSetsOf(source, item)];
  const { answers, supersededBy, compensates, replacedBy, conflictsWith = [], after = [] } = item;
  const linked = [answers, supersededBy, compensates, replacedBy, ...conflictsWith, ...after];
  const proposals = source.overview.proposals.filter((proposal) => item.proposals?.includes(proposal.id));
  const needsChoice = sets.length > 1 && (item.status === "reopened" || item.stale);
  return {
    item,
    seq: source.overview.seq,
    card: troubleAt(source, id),
    terms: item.kind === "instruction" && !isWithdrawn(item.status) ? ruleTermsOf(source, item) : undefined,
    successor: successorOf(source, item),
    links: linked.flatMap((other) => (other !== undefined && source.get(other) ? cardOf(source, other) : [])),
    proposals: portionOf(source, proposals, (proposal) => proposalOf(source, proposal)),
    earlier: versions.slice(0, -1).find((each) => each.version === version),
    versions: portionOf(source, versions.toReversed(), (each) => each),
    sets: portionOf(source, sets, ({ causes, selections, named, obstacles }) => {
      const kept = named.flatMap(({ id, inferred }) => (inferred?.rule === JUDGED ? [] : { id, inferred }));
      return {
        members: portionOf(source, causes, (cause) => memberOf(source, cause)),
        selections,
        level: levelOfSet(causes),
        /** What to name, to reaffirm the item on this one of its alternatives. */
        afresh: needsChoice && obstacles.length === 0 ? [...kept, ...selections] : undefined,
      };
    }),
    /** Each set as it is pinned, for keeping the others as they are while one is reaffirmed. */
    pinned: (needsChoice ? sets : []).map(({ named, selections }) => [
      ...named.map(({ id, version, inferred }) => ({ id, version, inferred })),
      ...selections,
    ]),
    dependents: portionOf(source, source.dependents(id), (dependent) => cardOf(source, dependent)),
    why: { ...outline(source, entries), origins: originsIn(source, entries) },
  };
}
