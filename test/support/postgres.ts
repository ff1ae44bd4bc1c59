import { afterAll, beforeAll } from "vitest";
import { BINARIES, startCluster } from "./cluster.mjs";
import { available } from "./needs.js";

export const HAS_POSTGRES = available(BINARIES !== undefined, "PostgreSQL's server (Debian's `postgresql`)");

/** A real server for the tests of one file or block. It is filled in before they run. */
export function postgres() {
  const cluster = {} as Awaited<ReturnType<typeof startCluster>>;
  if (!HAS_POSTGRES) return cluster;
  beforeAll(async () => void Object.assign(cluster, await startCluster()));
  afterAll(() => cluster.remove?.());
  return cluster;
}
