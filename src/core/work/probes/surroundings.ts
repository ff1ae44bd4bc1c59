import { defined } from "../../model/json.js";
import type { CustomProbe, Probe, Sighting } from "../../model/probe.js";

/** What the host program lets probes see. */
export interface Surroundings {
  /** The project's folder. Relative paths resolve against it. */
  readonly root: string;
  /** Keys the digest of an environment variable. */
  readonly salt: string;
  /** The origins that `http` probes may ask, such as `https://example.com`. */
  readonly origins: readonly string[];
  readonly custom: Readonly<Record<string, CustomProbe>>;
  /** Absolute paths of ledger files. A `tree` leaves them out, with their side files. */
  readonly ignore: readonly string[];
}

/** A confined probe, one that a model wrote, reads no file outside the root. */
export type ProbeReach = Surroundings & { readonly confined: boolean };

export type ProbeOf<Type extends Probe["type"]> = Extract<Probe, { type: Type }>;

/** One look at a target that has been checked. `storedIn` is the older format that took its item's fingerprint, if one did. */
export type ProbeLook = (storedIn?: 1 | 2) => Promise<Sighting>;

export const GONE: Sighting = Object.freeze({ outcome: "gone" });

export function found(
  fingerprint: string,
  more?: Omit<Extract<Sighting, { outcome: "found" }>, "outcome" | "fingerprint">,
): Sighting {
  return defined({ outcome: "found", fingerprint, ...more });
}

/** Trouble in our own words. Other errors' messages can hold a secret, and never become a reason. */
export class Unreadable extends Error {}
