// Most of the library is behind this module, which is loaded when a ledger is first opened.
import { resolve } from "node:path";
import type { Store } from "../history/store.js";
import type { Actor } from "../model/authority.js";
import type { Clock } from "../platform/clock.js";
import { projectFolderOf } from "../platform/location.js";
import { Tracing } from "../platform/tracing.js";
import { firstHandle } from "../work/handle.js";
import { load } from "../writer/load.js";
import { Writer } from "../writer/writer.js";
import { Ledger } from "./ledger.js";

import type { OpenSettings } from "./open.js";

export { connect } from "../history/connect.js";

/** A handle on a store that is open already. The simulator brings its own, and its own clock. */
export async function openOn(
  store: Store,
  clock: Clock,
  settings: Partial<OpenSettings> & { actor: Actor; file?: string },
): Promise<Ledger> {
  const { actor, gate, trackCode = true, file, origins = [], probes = {} } = settings;
  const root = resolve(settings.root ?? (file === undefined ? "." : projectFolderOf(file)));
  const surroundings = { root, salt: store.identity, origins, custom: probes, ignore: file ? [file] : [] };
  const loaded = await load(store, undefined, settings.onDemand);
  const writer = new Writer(store, clock, new Tracing(settings.tracing ?? true, store.identity), loaded);
  return new Ledger(firstHandle({ actor, gate, trackCode, surroundings, writer }));
}
