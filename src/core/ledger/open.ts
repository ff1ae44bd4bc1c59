import { existsSync } from "node:fs";
import * as z from "zod";
import type { Database, LedgerListing, Pool, Store } from "../history/store.js";
import type { Actor, Authority } from "../model/authority.js";
import { RelianceError, refuse } from "../model/errors.js";
import * as field from "../model/fields.js";
import { optionsOf, parse } from "../model/parse.js";
import type { CustomProbe } from "../model/probe.js";
import { didYouMean, literal } from "../model/wording.js";
import { SYSTEM_CLOCK } from "../platform/clock.js";
import { fileAt } from "../platform/location.js";
import type { Gate } from "../work/gate.js";
import type { Ledger } from "./ledger.js";

/** How to open a ledger. */
export interface OpenOptions {
  /** Picks one of the ledgers in the database. The default is `default`, but `name: undefined` is refused. */
  readonly name?: string;
  /** By default a ledger is made unless it was deleted. `true` makes that one anew too, and `false` makes none. */
  readonly create?: boolean;
  /** Who writes. The default is `{ name: "user", authority: "user" }`. */
  readonly actor?: Actor | Authority;
  /** SQLite's setting. Below the default, `full`, a power cut can lose the last writes, and so repeat an effect. */
  readonly synchronous?: "full" | "normal" | "off";
  /** A `pg.Pool` for many ledgers to share. Its settings stand in for the URL's, and closing a ledger leaves it open. */
  readonly pool?: Pool;
  /** What probes' paths start from. The default is the folder that holds `.reliance` or the file, else the current one. */
  readonly root?: string;
  /** The origins that `http` probes may ask, such as `https://example.com`. The default is none. */
  readonly origins?: readonly string[];
  /** The host's own probes, for `{ type: "custom", name }`. */
  readonly probes?: Readonly<Record<string, CustomProbe>>;
  /** Asked about each command before it is decided. The default accepts all. */
  readonly gate?: Gate;
  /** With `false`, a step's code and what it closes over do not count among its inputs. The default is `true`. */
  readonly trackCode?: boolean;
  /** Spans go to OpenTelemetry once a provider is registered. `"content"` adds inputs, results and errors, and `false` makes none. */
  readonly tracing?: boolean | "content";
  /** @internal Reads a large snapshot only as far as it is used. A process then starts sooner, and repairs more slowly. */
  readonly onDemand?: boolean;
}

const options = z.strictObject({
  location: z.string({ error: 'expected a path, ":memory:" or a postgres:// URL' }).min(1),
  name: field.id.default("default"),
  create: z.boolean().optional(),
  actor: z.unknown().default("user"),
  synchronous: z.enum(["full", "normal", "off"]).default("full"),
  pool: z
    .custom<Pool>((value) => typeof Object(value).connect === "function" && "idleCount" in Object(value), {
      error: "expected a pg.Pool",
    })
    .optional(),
  root: z.string().optional(),
  origins: z.array(z.url({ protocol: /^https?$/ })).default([]),
  probes: z.record(z.string(), field.callable<CustomProbe>()).default({}),
  gate: field.callable<Gate>().optional(),
  trackCode: z.boolean().optional(),
  onDemand: z.boolean().optional(),
  tracing: z.literal([true, false, "content"]).optional(),
});
export type OpenSettings = z.output<typeof options>;

export function parseActor(who: unknown): Actor {
  return Object.freeze(parse(field.actor, typeof who === "string" ? { name: who, authority: who } : who, "the actor"));
}

function settingsOf(method: string, location: string, given: OpenOptions): OpenSettings {
  const stated = Object(optionsOf(method, given));
  // Every tenant whose id was never set would share the default ledger.
  if ("name" in stated && stated.name === undefined) {
    const advice = `Give the ledger's name, or leave the option out for "default".`;
    refuse("invalid", `In ${method}, name is undefined.`, advice);
  }
  return parse(options, { ...stated, location }, method);
}

/** Opens a ledger in a SQLite file, in `":memory:"`, or at a `postgres://` URL. It is made if it is new. */
export function open(location: string, options: OpenOptions = {}): Promise<Ledger> {
  return openWith(location, options, (database, name) =>
    options?.create === false ? existingStore(database, name) : database.store(name, options?.create),
  );
}

/** A service can have a million ledgers, and is asked for one that is gone too often to read them all each time. */
const MOST_COMPARED = 200;

export async function refuseUnknown(database: Database, name: string): Promise<never> {
  const names = (await database.list(MOST_COMPARED)).map((ledger) => ledger.name);
  throw new RelianceError("storage", `There is no ledger named ${literal(name)}.${didYouMean(name, names)}`);
}

export async function existingStore(database: Database, name: string): Promise<Store> {
  return (await database.has(name)) ? database.store(name) : refuseUnknown(database, name);
}

function checkExists(location: string): void {
  const file = fileAt(location);
  if (file && !existsSync(file)) throw new RelianceError("storage", `There is no database at ${literal(file)}.`);
}

/** Like `open`, where `find` has the database first. */
export async function openWith(
  location: string,
  given: OpenOptions,
  find: (database: Database, name: string) => Promise<Store>,
): Promise<Ledger> {
  const settings = settingsOf("open", location, given);
  const actor = parseActor(settings.actor);
  if (settings.create === false) checkExists(location);
  const { connect, openOn } = await import("./open-on.js");
  const database = await connect(location, settings);
  try {
    const store = await find(database, settings.name);
    return await openOn(store, SYSTEM_CLOCK, { ...settings, actor, file: fileAt(location) });
  } catch (error) {
    await database.close();
    throw error;
  }
}

/** Lends a database that is there already, with the name that the options pick. */
export async function withDatabase<T>(
  method: string,
  location: string,
  given: Pick<OpenOptions, "name" | "pool">,
  work: (database: Database, name: string) => Promise<T>,
): Promise<T> {
  const settings = settingsOf(method, location, given);
  checkExists(location);
  const database = await (await import("./open-on.js")).connect(location, settings);
  return work(database, settings.name).finally(() => database.close());
}

/** The ledgers in a SQLite file or at a `postgres://` URL, oldest first. It makes nothing. */
export function ledgers(location: string, given: Pick<OpenOptions, "pool"> = {}): Promise<LedgerListing[]> {
  return withDatabase("ledgers", location, given, (database) => database.list());
}
