import { Cursor } from "../agent/cursor.js";
import type { Finding } from "../agent/findings/finding.js";
import { once, type Suggestion } from "../agent/inference/infer.js";
import { type LiveCall, LiveSession } from "../agent/live.js";
import { isSeen, numbered } from "../agent/names.js";
import { LONGEST, type StepRecord } from "../agent/recorder.js";
import type { Handles } from "../agent/session.js";
import { excerpt } from "../agent/text/excerpt.js";
import { asWritten } from "../agent/text/wording.js";
import { hasCode } from "../core/model/errors.js";
import { meets, type Scope } from "../core/model/scope.js";
import { maskCredentials, maskCredentialsIn } from "../core/platform/credentials.js";
import type { Command, Item, Overview } from "../index.js";
import { type ParsedCall, parseCall, withValues } from "./calls/action.js";
import type { FileUse } from "./calls/files.js";
import type { Settlement } from "./calls/outcome.js";
import { CALLS } from "./calls/reader.js";
import { titleOfEdit } from "./calls/title.js";
import { type Folder, scopeOf } from "./folder.js";
import { ingestedEffect } from "./logs/prior-items.js";
import { type HostNames, isFileId, isHosted, LAST_RUN } from "./names.js";
import { isBanIn } from "./project/guards.js";
import { CHECKER, ProbedFiles } from "./project/probed.js";
import type { Push } from "./project/pushes.js";
import { SeenFiles } from "./project/seen.js";
import { isWritten, pathsEdited, WrittenFiles } from "./project/written.js";

/** A coding agent's call, with the project's files that it uses by their names. */
export interface CodingCall extends ParsedCall, FileUse, Pick<LiveCall, "callId" | "source"> {
  /** The folder that it runs in. */
  readonly cwd: string;
}

/** The session of a coding host, which runs the calls itself and only reports them. */
export class CodingSession extends LiveSession<HostNames> {
  readonly folder: Folder;
  /** Which rules its model has been shown as they are now. */
  readonly cursor: Cursor;
  readonly probed: ProbedFiles;
  readonly seen: SeenFiles;
  readonly written: WrittenFiles;

  constructor(handles: Handles, names: HostNames, folder: Folder, isJudged?: boolean) {
    super(handles, names, { calls: CALLS, isJudged });
    const { ledger } = this;
    this.folder = folder;
    this.cursor = new Cursor(ledger, this.start, { name: names.cursor, follows: ({ kind }) => kind === "instruction" });
    this.probed = new ProbedFiles(ledger, folder);
    this.seen = new SeenFiles(ledger, folder, names);
    this.written = new WrittenFiles(ledger, folder, this.name);
  }

  /** The scope of the rules that bind it. What is typed is shared by all worktrees, so its own items have none. */
  get reach(): Scope {
    return { session: [this.name], ...scopeOf(this.folder) };
  }

  get lastPrompt(): Item | undefined {
    return this.prompts(1)[0];
  }

  /** When its latest prompt came, or 0. */
  get promptTimeMs(): number {
    const { lastPrompt } = this;
    return lastPrompt ? Date.parse(lastPrompt.provenance.time) : 0;
  }

  /** The hooks have nothing to say of the recorded decisions on the review list, which may be thousands. */
  get status(): Overview {
    return this.ledger.status({ underRules: true });
  }

  /** Looks outside again. Only an effect in doubt can have a lease that lapsed, or a receipt to store. */
  async resume(): Promise<Overview> {
    const checker = this.ledger.as(CHECKER);
    // A file that was only read is looked at again when it is next used, so thousands of them cost nothing here.
    const withoutIds = (id: string): boolean => isFileId(id) && this.ledger.dependents(id).length === 0;
    await (this.status.inDoubt.length > 0 ? checker.resume() : checker.recheck(undefined, { withoutIds }));
    return this.status;
  }

  /** The effects in doubt that are the project's. A chat or a run that shares the ledger answers for its own. */
  inDoubt({ inDoubt } = this.status): string[] {
    return inDoubt.filter((id) => this.ledger.isFor(id));
  }

  override rules(): Item[] {
    return super.rules(this.reach);
  }

  override isBan(sentence: string): boolean {
    return isBanIn(sentence, this.folder.root);
  }

  /** A heard rule ends with its session, unless it was meant to last. */
  override placed(command: Command, finding: Finding): Command[] {
    const isPassing = command.op === "record" && finding.type === "rule" && finding.lasts !== "always";
    return [isPassing ? { ...command, scope: { session: this.name } } : command];
  }

  /** That a file was read or written, or that a run failed, gives no value to infer from. */
  override recent(limit?: number): Item[] {
    return super.recent(limit).filter(({ id }) => !isSeen(id) && !isWritten(id) && !id.startsWith(LAST_RUN));
  }

  /** A file that another session has written since may carry the words too. This session's own files are under the words already. */
  override mayRestOn(words: string): Item[] {
    const prompts = this.prompts();
    const { seq } = (prompts.find(({ text }) => asWritten(words, text)) ?? prompts[0]).provenance;
    return this.written.since(seq).filter(({ session }) => session !== this.name);
  }

  /** The effect that the session's transcript has put on record for this very call. */
  ingested(call: CodingCall): Item | undefined {
    return ingestedEffect(this.ledger, this.names, call);
  }

  /** Records an irreversible call as in doubt: the host may yet refuse it, and no process stays to renew a lease. */
  async begin(call: CodingCall, push?: Push): Promise<string> {
    const earlier = this.#effectsOf(call);
    const last = earlier.at(-1);
    // Another hook for this call has got in first.
    if (last?.phase === "in-doubt") return last.id;
    const id = this.names.call(call, earlier.length + 1);
    await this.#recordEffect(id, call, { push });
    return id;
  }

  /** A call that the person was asked about is first recorded here, since until now it may not have run. */
  async end(call: CodingCall, settlement: Settlement, push?: Push): Promise<string> {
    const known = this.#effectsOf(call).at(-1) ?? this.ingested(call);
    const id = known?.id ?? this.names.call(call);
    if (!known) {
      await this.#recordEffect(id, call, { settlement, push }).catch((error) => {
        if (!hasCode(error, "exists")) throw error;
      });
    }
    // The hook before the call may have been slow, and have recorded it only just now.
    if (this.ledger.get(id)?.phase !== "done") await this.ledger.settle(id, settlement);
    return id;
  }

  /**
   * An edit is an artifact that rests on the request behind it. The rules behind it go to the items of its files, so
   * that a revision finds each file once. `files` adds what a command line has written.
   */
  async edit(call: CodingCall, files: readonly string[]): Promise<void> {
    const [paths, seen] = [call.edits, this.#rulesSeen];
    const described = this.describe(this.names.edit(call, paths), { ...withValues(call), seen });
    const { input: _, phase: __, underRules: ___, ...item } = described;
    const { rules, others } = this.#partGrounds(item);
    // An edit does not rely on its own file, or each later change to the file would reopen all the edits ever made to it.
    const own = new Set(paths.map((path) => this.probed.idOf(path)));
    const reliesOn = others.filter(({ id }) => !own.has(id));
    const words = { title: titleOfEdit(paths), text: `Edited ${paths.join(", ")}`, scope: scopeOf(this.folder) };
    const edit = { ...item, ...words, kind: "artifact" as const, data: { ...item.data, input: { paths } }, reliesOn };
    const isWanted = paths.length > 0 && reliesOn.length > 0 && !this.ingested(call);
    const commands = [
      ...(isWanted ? [edit] : []),
      ...this.written.again(files, rules, (rule) => this.pin(rule, { seen })),
    ];
    if (commands.length > 0) await this.ledger.apply(commands, { seen });
  }

  protected override isStep(item: Item): boolean {
    return isHosted(item.id) || super.isStep(item);
  }

  /** The last position at which the model had the rules and the files as they stood. Work is not done under a change that it has yet to hear of. */
  get #rulesSeen(): number {
    const revised = this.cursor.changedRules(this.reach).filter(
      // What the user said in this very session, its model has heard.
      ({ version, provenance: { source = "" } }) => version > 1 && !(isHosted(source) && this.names.isOwn(source)),
    );
    return Math.min(this.ledger.seq, ...[...revised, ...this.seen.untold].map(({ provenance }) => provenance.seq - 1));
  }

  /** Parts the rules from a call's other grounds, and drops what belongs to other worktrees. */
  #partGrounds({ reliesOn }: Pick<StepRecord, "reliesOn">): Record<"rules" | "others", Suggestion[]> {
    const here = scopeOf(this.folder);
    const kept = reliesOn.filter(({ id }) => meets(this.ledger.get(id)?.scope, here));
    const isRule = ({ id }: Suggestion): boolean => this.ledger.get(id)?.kind === "instruction";
    return { rules: kept.filter(isRule), others: kept.filter((each) => !isRule(each)) };
  }

  #effectsOf(call: CodingCall): Item[] {
    return numbered(this.ledger, (number) => this.names.call(call, number));
  }

  async #recordEffect(
    id: string,
    call: CodingCall,
    { settlement, push }: { settlement?: Settlement; push?: Push },
  ): Promise<void> {
    const input = maskCredentialsIn(call.input);
    const masked = input === call.input ? call : { ...call, ...parseCall({ name: call.name, input }) };
    const item = this.describe(id, { ...withValues(masked), nature: "effect" }, this.probed.known(call.touches));
    const { rules, others } = this.#partGrounds(item);
    const sent = others.flatMap((each) => pathsEdited(this.ledger.get(each.id) as Item));
    const reliesOn = once([...others, ...rules, ...this.written.rulesBehind(sent)]);
    const text = excerpt(maskCredentials(masked.line ?? item.text), LONGEST.line);
    const [data, scope] = [{ ...item.data, ...(push && { push }) }, scopeOf(this.folder)];
    await this.ledger.apply([{ ...item, text, data, reliesOn, scope, underRules: true, ...settlement }]);
  }
}
