import type { Item, Ledger } from "../index.js";
import { hasCode } from "../model/errors.js";
import type { Settlement } from "./calls/outcome.js";
import { titleOfEdit } from "./calls/title.js";
import { fileId, HostNames, numbered } from "./names.js";
import { LONGEST } from "./recorder.js";
import { type LiveCall, Session } from "./session.js";
import { excerpt } from "./text/excerpt.js";
import { ingestedTwin } from "./twins.js";
import { type Folder, Workspace } from "./workspace.js";

/** A coding agent's call, with the project's files that it reads, edits, or names in a command that may change them. */
export interface CodingCall extends LiveCall {
  readonly reads: readonly string[];
  readonly edits: readonly string[];
  readonly touches: readonly string[];
}

/** The session of a coding host, which runs the calls itself and only reports them. */
export class CodingSession extends Session<HostNames> {
  readonly workspace: Workspace;

  constructor(ledger: Ledger, sessionId: string, folder: Folder) {
    super(ledger, new HostNames(sessionId));
    this.workspace = new Workspace(ledger, folder, { name: this.names.cursor, start: this.start });
  }

  /** The effect that the session's transcript has put on record for this very call. */
  ingested(call: LiveCall): Item | undefined {
    return ingestedTwin(this.ledger, this.names, call);
  }

  /** Records an irreversible call as in doubt: the host may yet refuse it, and no process stays to renew a lease. */
  async begin(call: CodingCall): Promise<string> {
    const earlier = this.#effectsOf(call);
    const last = earlier.at(-1);
    // Another hook for this call has got in first.
    if (last?.phase === "in-doubt") return last.id;
    const id = this.names.call(call, earlier.length + 1);
    await this.#recordEffect(id, call);
    return id;
  }

  /** A call that the person was asked about is first recorded here, since until now it may not have run. */
  async end(call: CodingCall, settlement: Settlement): Promise<void> {
    const known = this.#effectsOf(call).at(-1) ?? this.ingested(call);
    const id = known?.id ?? this.names.call(call);
    if (!known) {
      await this.#recordEffect(id, call, settlement).catch((error) => {
        if (!hasCode(error, "exists")) throw error;
      });
    }
    // The hook before the call may have been slow, and have recorded it only just now.
    if (this.ledger.get(id)?.phase !== "done") await this.ledger.settle(id, settlement);
  }

  /** An edit is an artifact that rests on the request and the rules behind it, so that a correction can reopen it. */
  async edit(call: CodingCall): Promise<void> {
    const { edits: paths } = call;
    if (this.ingested(call)) return;
    const { input: _input, phase: _phase, ...item } = this.describe(this.names.edit(call, paths), call);
    // Not on its own file, though: every later change by anyone would reopen all the edits ever made to it.
    const own = new Set(paths.map(fileId));
    const reliesOn = item.reliesOn.filter(({ id }) => !own.has(id));
    if (reliesOn.length === 0) return;
    const words = { title: titleOfEdit(paths), text: `Edited ${paths.join(", ")}` };
    await this.ledger.apply([
      { ...item, ...words, kind: "artifact", data: { ...item.data, input: { paths } }, reliesOn },
    ]);
  }

  #effectsOf(call: LiveCall): Item[] {
    return numbered(this.ledger, (number) => this.names.call(call, number));
  }

  async #recordEffect(id: string, call: CodingCall, settlement?: Settlement): Promise<void> {
    const item = this.describe(id, { ...call, nature: "effect" }, this.workspace.known(call.touches));
    await this.ledger.apply([{ ...item, text: excerpt(call.line ?? item.text, LONGEST.line), ...settlement }]);
  }
}
