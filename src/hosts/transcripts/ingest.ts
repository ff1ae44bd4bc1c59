import { attach, proposalOf } from "../../agent/corrections/commands.js";
import { type Extraction, type Finding, judgedMark } from "../../agent/extraction.js";
import { isDerived } from "../../agent/ids.js";
import { isHosted } from "../../agent/names.js";
import type { Transcript } from "../../agent/transcript.js";
import { twinsOf } from "../../agent/twins.js";
import { groupBy } from "../../core/model/collections.js";
import type { Command, Ledger, Repair } from "../../index.js";
import { asRecorded } from "../../upgrade/transcripts/recorded.js";
import { checkTranscript, type ExtractOptions, extractBeside } from "./extract.js";

/** What was extracted from a run, and what recording it did. */
export interface Ingestion extends Extraction {
  readonly repair: Repair;
}

/**
 * A step that is on record stays as it is. An outcome counts once, when the result that follows it is first seen, or
 * it would undo what a person has said since. Even then, a failure gives way to a person's word.
 */
function isNews(ledger: Ledger, command: Command, next: Command | undefined): boolean {
  const isKnown = (step: Command | undefined): boolean =>
    step?.op === "record" &&
    step.id !== undefined &&
    (isDerived(step.id) || isHosted(step.id)) &&
    ledger.get(step.id) !== undefined;
  if (command.op !== "settle") return !isKnown(command);
  const phase = ledger.get(command.id)?.phase;
  return (
    phase !== undefined && !isKnown(next) && (phase === "in-doubt" || (phase !== "done" && command.phase === "done"))
  );
}

/** A rule that the person has confirmed or stated, or that a live session keeps, is not for a transcript to change. */
function guarded(ledger: Ledger, command: Command, messageId: string): Command {
  const rule = command.op === "revise" ? ledger.get(command.id) : undefined;
  if (command.op !== "revise" || rule?.kind !== "instruction" || rule.status === "unverified") return command;
  const { unverified: _, reliesOn: __, force: ___, ...revision } = command;
  return proposalOf(revision, messageId, true);
}

/**
 * The commands that the ledger lacks. A correction counts once, when the step that shows it is first seen or judged. A
 * call that is on record already is given its new pin by a command of its own.
 */
function newsIn(ledger: Ledger, commands: readonly Command[], findings: readonly Finding[]): Command[] {
  const isFresh = ({ stepId, isJudged }: Finding): boolean =>
    isJudged ? !ledger.bookmark(judgedMark(stepId)) : !ledger.get(stepId);
  const fresh = findings.filter(isFresh);
  const origins = new Map(findings.flatMap((finding) => finding.commands.map((command) => [command, finding])));
  const news = commands.flatMap((command, at) => {
    const finding = origins.get(command);
    if (!finding) return isNews(ledger, command, commands[at + 1]) ? command : [];
    if (command.op !== "record") return isFresh(finding) ? guarded(ledger, command, finding.stepId) : [];
    return (finding.isJudged || isFresh(finding)) && !ledger.get(command.id as string) ? command : [];
  });
  const pins = groupBy(
    fresh.flatMap((finding) => finding.pins),
    ([id]) => id,
  );
  const late = [...pins].flatMap(([id, own]) => {
    const call = ledger.get(id);
    return call ? attach(call, ...own.map(([, pin]) => pin)) : [];
  });
  const marks = fresh.flatMap(({ stepId, isJudged }): Command[] =>
    isJudged ? [{ op: "bookmark", name: judgedMark(stepId), value: true }] : [],
  );
  return [...late, ...news, ...marks];
}

/** Records a run as one transaction. Doing it again adds only what is new, and keeps the corrections made since. */
export async function ingest(ledger: Ledger, given: Transcript, options?: ExtractOptions): Promise<Ingestion> {
  checkTranscript(given);
  await ledger.sync();
  const transcript = asRecorded(given, (id) => ledger.get(id) !== undefined);
  const { twins, ties } = twinsOf(ledger, transcript);
  const { extraction, findings } = await extractBeside(transcript, options, { ledger, twins });
  await ledger.sync();
  const news = newsIn(ledger, extraction.commands, findings);
  // The person only passes the run on, so its calls must not go down as theirs.
  const { name, authority } = ledger.actor;
  const scribe = ledger.as({ name: name === authority ? "ingest" : `ingest for ${name}`, authority });
  return { ...extraction, repair: await scribe.apply([...news, ...ties]) };
}
