import * as z from "zod";
import { callable } from "../core/model/fields.js";
import { parse } from "../core/model/parse.js";
import { isEverywhere } from "../core/model/scope.js";
import { firstFew } from "../core/model/wording.js";
import type { Item, Ledger } from "../index.js";
import { Hearing, type Judge } from "./judge/judge.js";
import { membershipOf } from "./names.js";
import { Reader } from "./reader.js";
import { type Handles, handlesOf, Session } from "./session.js";
import { withheldFor } from "./shown.js";

export type { Judge };

/** Who is to look. */
export interface TriageOptions {
  readonly judge: Judge;
}

/** What came of a triage. Lists of strings hold ids. */
export interface Triage {
  /** Work that the judge found a change to touch. It is now reopened or stale. */
  readonly affected: readonly string[];
  readonly cleared: readonly string[];
  /** What is still listed or unread. */
  readonly left: readonly string[];
  /** Where the judge failed, or could not be asked. */
  readonly notes: readonly string[];
}

const triageOptions = z.strictObject({ judge: callable<Judge>() });

const unshownNote = (ids: readonly string[]): string =>
  `The agent's model was never shown the result of ${firstFew(ids)}, so no judge gets it. Read it yourself, and call \`reviewed\`.`;

/** A session as its first item shows it. */
function sessionNamed(handles: Handles, name: string): Session {
  const [{ scope = {} } = {}] = name ? handles.agent.items({ session: name, limit: 1 }) : [];
  const isUsers = scope.conversation && handles.agent.get(membershipOf(scope.conversation[0]));
  return new Session(handles, name, isEverywhere(scope) ? undefined : scope, isUsers ? scope.user?.[0] : undefined);
}

/** Has a judge read all that is unread in a ledger, and look at all the work on its review list. */
export async function triage(ledger: Ledger, options: TriageOptions): Promise<Triage> {
  const hearing = new Hearing(parse(triageOptions, options, "the options").judge);
  const handles = handlesOf(ledger);
  await ledger.sync();
  for (const name of [...ledger.sessions(), ""]) await new Reader(sessionNamed(handles, name), hearing).catchUp();
  const { review, unread } = ledger.status();
  const unshown = unread.filter((id) => withheldFor(ledger, ledger.get(id) as Item) !== undefined);
  const notes = unshown.length > 0 ? [...hearing.notes, unshownNote(unshown)] : hearing.notes;
  return { ...hearing.triaged, left: [...review.map(({ id }) => id), ...unread], notes };
}
