import type { Checked } from "../../model/commands.js";
import { refuse } from "../../model/errors.js";
import { isWithdrawn, type Pin, type Supports } from "../../model/item.js";
import { sameJson } from "../../model/json.js";
import { meets, sameScope } from "../../model/scope.js";
import { quote } from "../../model/wording.js";
import { type Deciding, target } from "../../view/decide/context.js";
import { recordOrPut } from "../../view/decide/record.js";
import { reviseItem } from "../../view/decide/revise.js";
import { clearDoubt, dispute, withdraw } from "../../view/decide/standing.js";
import type { Version } from "../../view/record.js";
import type { CarriedWording, Slice, SliceResult } from "./format.js";

type Work = SliceResult["items"][number];

/** Puts a delegate's items into this ledger, as they stood in the delegate's. */
export class Graft {
  readonly #context: Deciding;
  readonly #work: ReadonlyMap<string, Work>;
  readonly #musts: Slice["items"];
  readonly #prefix: string;
  readonly #source: string;

  constructor(context: Deciding, result: SliceResult, slice: Slice, prefix: string) {
    this.#context = context;
    this.#work = new Map(result.items.map((item) => [item.id, item]));
    this.#musts = slice.items.filter(({ force, status }) => force === "must" && !isWithdrawn(status));
    this.#prefix = prefix;
    this.#source = `delegate:${result.origin}`;
  }

  /** Brings in what an item says, and the outdated versions that others are pinned to. */
  place(item: Work, { id, kind, authority, unverified }: Checked<"put">): void {
    const context = this.#context;
    const source = this.#source;
    const node = context.view.ids.find(id);
    if (node !== undefined) {
      const [first] = this.#versions(id);
      if (first.kind !== kind || (first.source !== source && !first.redacted)) {
        refuse("exists", `${quote(id)} exists here. Give the merge a prefix.`);
      }
      if (kind !== "effect") clearDoubt(context, target(context, id), {});
    }
    for (const wording of [...(item.earlier ?? []), item]) {
      const { text, data, force, scope, fingerprint } = wording;
      const fields = { text, data, force, scope, authority, source, pinned: item.pinned ?? false };
      if (context.view.ids.find(id) === undefined) {
        const sighting = fingerprint === undefined ? undefined : ({ outcome: "found", fingerprint } as const);
        const attempt = kind === "effect" ? ({ phase: "in-doubt", input: item.input } as const) : undefined;
        recordOrPut(context, { op: "record", id, kind, ...fields, ...attempt, sighting });
      } else if (wording === item || !this.#versionOf(id, wording)) {
        reviseItem(context, target(context, id), { ...fields, fingerprint, exactData: true });
      }
    }
    if (unverified || item.expiresAt)
      reviseItem(context, target(context, id), { authority, unverified, expiresAt: item.expiresAt });
  }

  /** Once every item is in place: pins this one, and gives it the standing that it had. */
  connect(item: Work, { id, authority }: Checked<"put">): void {
    const context = this.#context;
    const answers = item.answers === undefined ? undefined : this.#idOf(item.answers);
    reviseItem(context, target(context, id), { supports: this.#supportsOf(item), answers, authority });
    const { record } = target(context, id);
    if (item.phase) {
      const phase = item.phase === "running" ? "in-doubt" : item.phase;
      if (phase !== record.effect?.phase) context.emit({ type: "settled", id, phase, result: item.result });
      return;
    }
    if ((item.status === "gone") !== (record.trouble === "gone")) {
      context.emit({ type: "probed", id, outcome: item.status === "gone" ? "gone" : "found" });
    }
    for (const { reason } of item.disputes ?? []) this.dispute(id, reason);
    const by = item.supersededBy === undefined ? undefined : this.#idOf(item.supersededBy);
    if (isWithdrawn(item.status)) withdraw(context, target(context, id), { authority, source: this.#source }, by);
  }

  dispute(id: string, reason: string | undefined): void {
    dispute(this.#context, { op: "dispute", id, reason, source: this.#source });
  }

  #supportsOf(item: Work): Supports {
    const sets = item.supports.map((set) => set.map((pin) => this.#pinOf(pin)));
    if (item.kind !== "decision" && item.kind !== "artifact") return sets;
    const musts = this.#musts.filter(({ scope }) => meets(scope, item.scope));
    const rules = new Map([...musts, ...(item.heeded ?? [])].map(({ id, version }) => [id, { id, version }]));
    if (rules.size === 0) return sets;
    return (sets.length > 0 ? sets : [[]]).map((set) => {
      const named = new Set(set.map(({ id }) => id));
      return [...set, ...[...rules.values()].filter(({ id }) => !named.has(id))];
    });
  }

  #idOf(id: string): string {
    return this.#work.has(id) ? this.#prefix + id : id;
  }

  /** A pin to what the delegate was given keeps its number. One to its own work takes ours. */
  #pinOf(pin: Pin): Pin {
    const member = this.#work.get(pin.id);
    if (!member) return pin;
    const id = this.#idOf(pin.id);
    const wording = member.earlier?.find(({ version }) => version === pin.version) ?? member;
    return { ...pin, id, version: this.#versionOf(id, wording)?.version ?? 1 };
  }

  #versions(id: string) {
    const { view } = this.#context;
    const node = view.node(id);
    const { kind, redacted } = view.records.get(node);
    const versions: Version[] = [...(view.records.lineage(node)?.versions ?? []), view.records.get(node)];
    return versions.map((version) => ({ ...version, kind, redacted }));
  }

  #versionOf(id: string, { text, data, force, fingerprint, scope }: CarriedWording): Version | undefined {
    return this.#versions(id).findLast(
      (v) =>
        sameJson([v.text, v.data, v.force, v.fingerprint], [text, data, force, fingerprint]) &&
        sameScope(v.scope, scope),
    );
  }
}
