import { type Item, LEVELS, levelOf, type Pin, type Provenance, type Wording } from "../model/item.js";
import { shortestProofs } from "./proof.js";

/** The change that broke a pin, whatever was reworded after it. */
interface Broken {
  readonly brokenBy?: Provenance & { readonly version: number };
}

/**
 * A member, and what it gives to its set. `changed` means that the pin is no longer current. `added` marks an item that
 * is not pinned, and whose presence breaks one of the set's selections.
 */
export interface Cause extends Pin, Broken {
  readonly state: "holds" | "doubtful" | "out" | "changed" | "added";
}

/** One item in an explanation. Each id in `because` has an entry of its own in the same list. */
export interface Explanation extends Omit<Item, "supports"> {
  /** In a proof, the one set that holds the item up. Otherwise each set's weak members. Empty where the trail ends. */
  readonly because: readonly (readonly Cause[])[];
  /** The outdated versions that others in this list are pinned to. */
  readonly was: readonly (Wording & Broken)[];
  /** On the item that was asked about, while it is listed for review: what has changed under it. */
  readonly review?: readonly string[];
}

/** All that an explanation reads. It holds no view, so that a report can explain its items in a browser. */
export interface Evidence {
  facts(id: string): Omit<Item, "supports">;
  isEffect(id: string): boolean;
  grounds(id: string): Explanation["because"];
  wording(id: string, version: number): Wording | undefined;
}

type Trail = (facts: Omit<Item, "supports">) => Explanation["because"];

const levelOfCause = ({ state }: Pick<Cause, "state">): number =>
  state === "changed" || state === "added" ? 0 : LEVELS.indexOf(state);

/** The level of a set: that of its weakest member. */
export function levelOfSet(set: readonly Pick<Cause, "state">[]): number {
  return set.reduce((least, cause) => Math.min(least, levelOfCause(cause)), 2);
}

/** The level of the best set. A foundation holds by itself. */
export function levelOfGrounds(sets: readonly (readonly Pick<Cause, "state">[])[]): number {
  return sets.reduce((most, set) => Math.max(most, levelOfSet(set)), sets.length === 0 ? 2 : 0);
}

function proofTrail(evidence: Evidence, root: string): Trail {
  const intactSets = (id: string) => evidence.grounds(id).filter((set) => levelOfSet(set) === 2);
  const ofEffect = evidence.isEffect(root) ? intactSets(root)[0] : undefined;
  // Repair stops at an effect, and so does a proof.
  const proofs = shortestProofs(ofEffect?.map(({ id }) => id) ?? [root], (id) =>
    evidence.isEffect(id) ? [] : intactSets(id),
  );
  return ({ id }) => {
    const set = (id === root && ofEffect) || proofs.get(id);
    return set?.length ? [set] : [];
  };
}

function weaknessTrail(evidence: Evidence, root: string): Trail {
  return ({ id, status, phase }) => {
    const endsHere = phase || (levelOf(status) === 0 && status !== "reopened");
    if (endsHere && id !== root) return [];
    const sets = evidence.grounds(id);
    const support = levelOfGrounds(sets);
    return support === 2 ? [] : sets.map((set) => set.filter((cause) => levelOfCause(cause) <= support));
  };
}

/** The item asked about comes first, then what it leads to, nearest first, up to `most` entries. */
export function explain(evidence: Evidence, root: string, most = Number.POSITIVE_INFINITY): Explanation[] {
  const holds = evidence.facts(root).status === "valid" && levelOfGrounds(evidence.grounds(root)) === 2;
  const trail = holds ? proofTrail(evidence, root) : weaknessTrail(evidence, root);
  const outdated = new Map([[root, new Map<number, Broken>()]]);
  const entries: Omit<Explanation, "was">[] = [];
  for (const id of outdated.keys()) {
    if (entries.length === most) break;
    const facts = evidence.facts(id);
    // Many items may pin one outdated version, so the change that broke it is given once, in that item's `was`.
    const follow = ({ brokenBy, ...cause }: Cause): Cause => {
      const versions = outdated.get(cause.id) ?? new Map<number, Broken>();
      outdated.set(cause.id, versions);
      if (brokenBy && !versions.has(cause.version)) versions.set(cause.version, { brokenBy });
      return cause;
    };
    entries.push({ ...facts, because: trail(facts).map((set) => set.map(follow)) });
  }
  return entries.map((entry) => {
    const versions = [...(outdated.get(entry.id) ?? [])].sort(([a], [b]) => a - b);
    const was = versions.flatMap(([version, broken]) => {
      const wording = evidence.wording(entry.id, version);
      return wording ? [{ ...wording, ...broken }] : [];
    });
    return Object.assign(entry, { was });
  });
}
