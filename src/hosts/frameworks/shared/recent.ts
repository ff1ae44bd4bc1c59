import type { Item, Ledger, Member } from "../../../index.js";
import { canonical } from "../../../model/json.js";
import { meets, type Scope } from "../../../model/scope.js";
import { suggestSupports } from "../../../session/suggest.js";
import type { ToolCall } from "./options.js";

const KEPT = 200;

/** Suggests supports from the rules in force and the latest items, so that a call costs the same in any ledger. */
export class Recent {
  readonly #ledger: Ledger;
  readonly #scope: Scope | undefined;
  #ids: string[] = [];
  #seq = 0;

  constructor(ledger: Ledger, scope: Scope | undefined) {
    this.#ledger = ledger;
    this.#scope = scope;
  }

  /** What the call seems to rely on, among what the model could know at `seen`. */
  async suggest(call: ToolCall, run: string, seen: number): Promise<Exclude<Member, string>[]> {
    const ledger = this.#ledger;
    await this.#catchUp();
    const rules = ledger.items({ kind: "instruction", scope: this.#scope }).filter(({ status }) => status === "valid");
    const others = new Map<string, Item>();
    for (const id of this.#ids) {
      const item = ledger.get(id) as Item;
      const { tool, input } = Object(item.data);
      const isOurs = id.startsWith(`${run}/`);
      const isCall = tool !== undefined || item.kind === "effect";
      if (item.kind === "instruction" || item.kind === "handoff" || !meets(item.scope, this.#scope)) continue;
      // A result stays in the conversation when someone doubts it, so a call can still rest on it, and must be stopped.
      if (isCall ? !isOurs : item.status !== "valid") continue;
      const key = tool === undefined ? id : canonical([tool, input]);
      others.delete(key);
      others.set(key, item);
    }
    const known = [...rules, ...others.values()].filter(({ id }) => versionAt(ledger, id, seen) !== undefined);
    return suggestSupports(call, known).map((member) => ({ ...member, version: versionAt(ledger, member.id, seen) }));
  }

  async #catchUp(): Promise<void> {
    const upTo = this.#ledger.seq;
    const after = Math.max(this.#seq, upTo - 4 * KEPT);
    if (after >= upTo) return;
    const events = (await this.#ledger.history(undefined, { after, upTo })).flatMap(({ events }) => events);
    const ids = events.flatMap((event) => ("id" in event && ("version" in event || "kind" in event) ? [event.id] : []));
    // Calls made together may both have read this range. Each id keeps its latest place.
    this.#ids = [...new Set([...this.#ids, ...ids.slice(-KEPT)].reverse())].slice(0, KEPT).reverse();
    this.#seq = Math.max(this.#seq, upTo);
  }
}

export function versionAt(ledger: Ledger, id: string, seen: number): number | undefined {
  const item = ledger.get(id);
  if (!item || item.provenance.seq <= seen) return item?.version;
  return ledger.versions(id).findLast(({ provenance }) => provenance.seq <= seen)?.version;
}
