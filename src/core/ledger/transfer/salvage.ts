import * as z from "zod";
import { connect } from "../../history/connect.js";
import type { Pool } from "../../history/store.js";
import * as field from "../../model/fields.js";
import { frozen } from "../../model/json.js";
import { optionsOf, parse } from "../../model/parse.js";
import { existingStore, withDatabase } from "../open.js";
import { Mender, type Salvage } from "./mender.js";

/** Which ledger to salvage, and where to put what can be kept. With neither `to` nor `toName`, it only reports. */
export interface SalvageOptions {
  /** The damaged ledger. The default is `default`. */
  readonly name?: string;
  /** The new ledger's file or URL. The default is the same database. */
  readonly to?: string;
  /** The new ledger's name. The default is `name`. */
  readonly toName?: string;
  /** For the damaged ledger's database. */
  readonly pool?: Pool;
}

const destination = z.object({ to: z.string().min(1).optional(), toName: field.id.optional() });

/**
 * Copies what is sound of a damaged history into a new ledger with the same identity, and says what is left out.
 * The damaged ledger is left as it is.
 */
export async function salvageLedger(location: string, options: SalvageOptions = {}): Promise<Salvage> {
  const { to, toName } = parse(destination, { ...optionsOf("salvageLedger", options) }, "salvageLedger");
  const { to: _to, toName: _toName, ...source } = options ?? {};
  return withDatabase("salvageLedger", location, source, async (database, name) => {
    const store = await existingStore(database, name);
    const mender = new Mender(store);
    if (to === undefined && toName === undefined) for await (const _ of mender.history());
    else {
      const target = await connect(to ?? location, { synchronous: "full", pool: to ? undefined : source.pool });
      await target.fill(toName ?? name, store.identity, mender.history()).finally(() => target.close());
    }
    return frozen(mender.report());
  });
}
