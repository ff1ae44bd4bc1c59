import * as z from "zod";
import type { IsEffect } from "../../agent/action.js";
import { Hearing, type Judge } from "../../agent/judge/judge.js";
import { addIfNew } from "../../core/model/collections.js";
import { refuse } from "../../core/model/errors.js";
import { callable } from "../../core/model/fields.js";
import { defined } from "../../core/model/json.js";
import { parse } from "../../core/model/parse.js";
import { maskCredentialsIn } from "../../core/platform/credentials.js";
import { type Command, open } from "../../index.js";
import { type Compaction, compactionsOf } from "./compactions.js";
import { type Extractor, withExtractor } from "./extractor.js";
import { judgeSession } from "./judging.js";
import { idsInTurn } from "./parting.js";
import { replayed } from "./replay.js";
import { LoggedRun } from "./run.js";
import type { Transcript } from "./transcript.js";

/** The commands that record a run, and what its compactions lost. */
export interface Extraction {
  readonly commands: Command[];
  readonly compactions: Compaction[];
  /** Where a judge failed, or that there was none. Present only if there is any. */
  readonly notes?: readonly string[];
}

/** Ways to improve on the rules. */
export interface ExtractOptions {
  /** Adds to the commands that the rules found, or replaces some. */
  readonly extractor?: Extractor;
  /** Says whether a call changes the world. `undefined` leaves it to the rules. */
  readonly isEffect?: IsEffect;
  /** A model that reads the messages and results, and finds the work that each change touches. */
  readonly judge?: Judge;
}

const UNREAD =
  "No model read the messages, so a rule or a correction in them may have been missed. They are listed as unread until a judge has read them (`reliance triage --judge COMMAND`), or you have (`reliance reviewed --all`).";

const extractOptions = z.strictObject({
  extractor: callable<Extractor>().optional(),
  isEffect: callable<IsEffect>().optional(),
  judge: callable<Judge>().optional(),
});

/** Checks the arguments that `extract` and `ingest` share. */
export function checked(transcript: Transcript, options: ExtractOptions = {}): ExtractOptions {
  if (Array.isArray(transcript?.steps)) return parse(extractOptions, options, "the options");
  refuse("invalid", "A transcript comes from `await readTranscript(path)` or `parseTranscript(text)`.");
}

/** The commands for a run's steps, with what the plain reader and the extractor find. */
export async function commandsFor(run: LoggedRun, { extractor, judge }: ExtractOptions): Promise<Command[]> {
  const found = replayed(run, judge !== undefined);
  // An extractor may be a model.
  return extractor
    ? maskCredentialsIn(await withExtractor(maskCredentialsIn(run.transcript), found, extractor))
    : found;
}

export const isUnread = (command: Command): boolean => command.op === "record" && command.unread === true;
export const unreadNote = (isDue: boolean): string[] => (isDue ? [UNREAD] : []);

/** A judge works on a ledger, so it gets one that is thrown away. Positions in that one mean nothing elsewhere. */
async function judgedApart(recorded: readonly Command[], session: string, hearing: Hearing): Promise<Command[]> {
  const ledger = await open(":memory:");
  try {
    await ledger.apply(recorded);
    const commands = await judgeSession(ledger, session, hearing);
    return commands.flatMap((command) =>
      command.op === "bookmark" && !command.value ? [] : defined({ ...command, ifSeq: undefined }),
    );
  } finally {
    await ledger.close();
  }
}

/** The commands that record a run and what each step relied on. The same transcript gives the same commands. */
export async function extract(transcript: Transcript, given?: ExtractOptions): Promise<Extraction> {
  const options = checked(transcript, given);
  const [chats, each] = [transcript.chats ?? [transcript], [] as Extraction[]];
  for (const [at, ids] of idsInTurn(chats).entries()) {
    const run = new LoggedRun(chats[at], ids, options.isEffect);
    const hearing = options.judge && new Hearing(options.judge);
    const recorded = await commandsFor(run, options);
    const commands = recorded.concat(hearing ? await judgedApart(recorded, run.session, hearing) : []);
    const notes = hearing?.notes ?? unreadNote(recorded.some(isUnread));
    each.push({ commands, compactions: compactionsOf(run, commands), notes });
  }
  return joined(each);
}

/** Chats that begin alike, if only with one system prompt, share those steps. The commands are gathered when asked for. */
export function joined(each: readonly Extraction[]): Extraction {
  const notes = [...new Set(each.flatMap(({ notes = [] }) => notes))];
  const recorded = new Set<string>();
  const isFirst = (command: Command): boolean =>
    command.op !== "record" || !command.id || addIfNew(recorded, command.id);
  let commands: Command[] | undefined;
  return {
    get commands() {
      commands ??= each.flatMap(({ commands }) => commands.filter(isFirst));
      return commands;
    },
    compactions: each.flatMap(({ compactions }) => compactions),
    ...(notes.length > 0 && { notes }),
  };
}
