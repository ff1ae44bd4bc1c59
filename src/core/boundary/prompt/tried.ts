import { literal, startOf } from "../../model/wording.js";
import { maskCredentials } from "../../platform/credentials.js";
import type { Audience } from "../../reads/audience.js";
import { nextOf, type Setback } from "../../reads/next.js";
import { unanswered } from "../../reads/outstanding.js";
import { isPresent } from "../../state/record.js";
import type { View } from "../../state/view.js";
import { maskedJson, nameOf, unbroken } from "./entry.js";
import type { Extra } from "./extras.js";

const MOST_SETBACKS = 3;
const MOST_GIVEN_UP = 20;
/** Long enough to recognise an attempt, and too short to build on it. */
const LONGEST_ATTEMPT = 300;

function shortened(whole: string): string {
  const text = maskCredentials(whole);
  return text.length > LONGEST_ATTEMPT ? `${startOf(text, LONGEST_ATTEMPT)}…` : text;
}

function showSetback({ id, outcome, reason }: Setback): string {
  return `${nameOf(id)} ${outcome === "failed" ? "" : "was "}${outcome}${reason ? `: ${literal(shortened(reason))}` : ""}`;
}

/**
 * Whether an audience may see a failure. A step that never succeeded has no item, so the scope of its call decides.
 * With no scope on record, only an unscoped brief shows the failure.
 */
export function seesFailure(view: View, audience: Audience, id: string): boolean {
  if (view.ids.find(id) !== undefined) return audience.knows(id);
  const { scope } = view.tables.failures.get(id) ?? {};
  return scope ? audience.covers(scope) : !audience.scope && !audience.session;
}

/**
 * The goals to take next. Unless some are ordered or have failed, the section "Open" says as much, so this gives
 * nothing.
 */
export function* nextSteps(view: View, audience: Audience): Generator<Extra> {
  const open = [...unanswered(view, "criterion"), ...unanswered(view, "question")];
  const isOrdered = open.some((node) => audience.sees(node) && view.records.get(node).after);
  for (const { id, failed: all } of nextOf(view, open)) {
    const failed = all.filter((each) => seesFailure(view, audience, each.id));
    const node = view.node(id);
    if (!audience.sees(node) || (!isOrdered && failed.length === 0)) continue;
    const tried =
      failed.length > 0 ? ` Tried already: ${failed.slice(-MOST_SETBACKS).map(showSetback).join("; ")}` : "";
    yield { whole: `- ${view.kind(node) === "question" ? "Answer" : "Meet"} ${nameOf(id)}.${tried}` };
  }
}

/** What rewinds gave up and nobody has taken up again, the latest first. */
export function* givenUp(view: View, isIncluded: (node: number) => boolean): Generator<Extra> {
  const attempts = [...view.tables.givenUp]
    .flatMap(([id, rows]) => rows.map((row) => ({ ...row, node: view.node(id) })))
    .sort((a, b) => b.seq - a.seq || a.node - b.node);
  const told = new Set<string>();
  let lastSeq: number | undefined;
  for (const { node, version, seq, reason } of attempts) {
    if (told.size === MOST_GIVEN_UP) return;
    const [now, tried] = [view.records.get(node), view.records.version(node, version)];
    if (!tried || (isPresent(now) && now.meaning === tried.meaning)) continue;
    const key = `${node} ${tried.meaning}`;
    if (told.has(key) || !isIncluded(node)) continue;
    told.add(key);
    const said = shortened(
      `${unbroken(tried.text)}${tried.data === undefined ? "" : ` | data: ${maskedJson(tried.data)}`}`,
    );
    const because = reason && seq !== lastSeq ? ` | why: ${literal(reason)}` : "";
    lastSeq = seq;
    yield { whole: `- [${nameOf(view.id(node))} v${version}, given up] ${said}${because}` };
  }
}
