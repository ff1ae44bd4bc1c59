import * as z from "zod";
import type { Pool } from "../../history/store.js";
import type { Transaction } from "../../model/events.js";
import * as field from "../../model/fields.js";
import { frozen } from "../../model/json.js";
import { optionsOf, parse } from "../../model/parse.js";
import { existingStore, withDatabase } from "../open.js";
import type { Omission } from "./mending.js";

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

/** What `salvageLedger` found. */
export interface Salvage {
  /** Where the history ends. Each transaction that is kept has the position that it had. */
  readonly seq: number;
  /** How many transactions are kept. */
  readonly kept: number;
  readonly leftOut: readonly Omission[];
  /** The items that a misfit named, effects aside. Each is disputed, until someone has looked and confirmed it. */
  readonly disputed: readonly string[];
  /** The effects that are on record without their grounds. One that is done is stale, until it is reaffirmed. */
  readonly groundless: readonly string[];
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
    const { mended } = await import("./mending.js");
    const found = { seq: 0, kept: 0, leftOut: [] as Omission[], disputed: [] as string[], groundless: [] as string[] };
    async function* history(): AsyncGenerator<Transaction> {
      for await (const [transaction, omission] of mended(store)) {
        const last = found.leftOut.at(-1);
        const widensGap = omission?.cause !== "misfit" && last?.cause === omission?.cause && last?.upTo === found.seq;
        found.seq = transaction.seq;
        if (!omission) found.kept++;
        else if (widensGap) found.leftOut.splice(-1, 1, { ...last, upTo: found.seq });
        else found.leftOut.push(omission);
        for (const event of omission ? transaction.events : []) {
          if (event.type === "disputed") found.disputed.push(event.id);
          if (event.type === "recorded" && event.kind === "effect") found.groundless.push(event.id);
        }
        yield transaction;
      }
    }
    if (to === undefined && toName === undefined) for await (const _ of history());
    else {
      const { connect } = await import("../open-on.js");
      const target = await connect(to ?? location, { synchronous: "full", pool: to ? undefined : source.pool });
      await target.fill(toName ?? name, store.identity, history()).finally(() => target.close());
    }
    return frozen({ ...found, disputed: [...new Set(found.disputed)] });
  });
}
