import { diffWordsWithSpace } from "diff";
import { useMemo, useState } from "preact/hooks";
import type { Provenance, Wording } from "../../../core/model/item.js";
import { differencesOf, type FieldChange } from "../../present/spelling.js";
import { count, figure } from "../../present/text.js";
import { hrefOf, usePage } from "../state.js";
import { when } from "../words.js";
import { Button } from "./section.js";

const LONG = 5000;

type Element = { as?: "p" | "pre" | "blockquote" | "span" | "mark"; class?: string; title?: string };

/** A text may have millions of characters, which are laid out only on request. */
export function Long({ text, as: Tag = "span", ...rest }: { text?: string } & Element) {
  const [isWhole, setWhole] = useState(false);
  if (!text) return null;
  const isCut = !isWhole && text.length > LONG;
  return (
    <Tag {...rest}>
      {isCut ? `${text.slice(0, LONG)}… ` : text}
      {isCut && (
        <Button class="plain" label={`Show all ${figure(text.length)} characters`} onClick={() => setWhole(true)} />
      )}
    </Tag>
  );
}

/** JSON in which a string of several lines, such as a patch, has them. Their bars keep them from passing for fields. */
function laidOut(value: unknown): string | undefined {
  const placeholder = String(Math.random());
  const blocks: string[] = [];
  const setAside = (_: string, part: unknown) => {
    if (typeof part !== "string" || !part.includes("\n")) return part;
    blocks.push(`│ ${part.replace(/\r?\n/g, "\n│ ")}`);
    return placeholder;
  };
  const pieces = JSON.stringify(value, setAside, 2)?.split(`"${placeholder}"`) ?? [];
  return pieces.flatMap((piece, at) => [piece, blocks[at]].filter(Boolean)).join("\n");
}

/** An input, a result or an item's data. */
export const JsonValue = ({ of, ...rest }: { of: unknown } & Element) => (
  <Long as="pre" text={useMemo(() => laidOut(of), [of])} {...rest} />
);

/** The changed words, unless so little stayed that marking them would only be noise. */
function partsOf(before: string, after: string) {
  const parts = diffWordsWithSpace(before, after, { timeout: 50 }) ?? [];
  const kept = parts.reduce((sum, { value, added, removed }) => sum + (added || removed ? 0 : value.length), 0);
  return kept >= 0.4 * Math.max(before.length, after.length) ? parts : undefined;
}

/** Long stretches that did not change keep only their ends. */
const shortened = (same: string) => (same.length > 400 ? `${same.slice(0, 150)} […] ${same.slice(-150)}` : same);

export function Diff({ before = "", after = "", label }: { before?: string; after?: string; label?: string }) {
  const parts = useMemo(() => partsOf(before, after), [before, after]);
  const side = (text: string, other: "added" | "removed") =>
    parts
      ?.filter((part) => !part[other])
      .map(({ value, added, removed }, at) =>
        added || removed ? <Long key={at} as="mark" text={value} /> : shortened(value),
      ) ?? <Long text={text} />;
  if (before === after) return null;
  return (
    <p class="diff">
      {label && <span class="note sentence">{label}</span>}
      {before && <del class="bad">{side(before, "added")}</del>}
      {after && <ins class="good">{side(after, "removed")}</ins>}
    </p>
  );
}

export const Diffs = ({ of }: { of: readonly FieldChange[] }) =>
  of.map(({ field, ...sides }) => <Diff key={field} label={field === "text" ? undefined : field} {...sides} />);

export function Byline({ of, verb = "By" }: { of?: Provenance; verb?: string }) {
  const { view } = usePage().route;
  if (!of) return null;
  const { actor, time, seq, source, reason } = of;
  return (
    <p class="note">
      {verb} <bdi>{actor.name}</bdi>
      {actor.name !== actor.authority && ` (${actor.authority})`} · {when(time)} ·{" "}
      <a href={hrefOf({ at: seq, view })}>step&nbsp;{seq}</a>
      <Long class="line" text={source && `Source: ${source}`} />
      <Long class="line" text={reason && `Reason: ${reason}`} />
    </p>
  );
}

export const Disputes = ({ of = [] }: { of?: readonly Provenance[] }) =>
  of.map((dispute, at) => <Byline key={at} verb="Disputed by" of={dispute} />);

/** Each change under its own author. `versions` is oldest first, and may skip some. */
export const Revisions = ({ versions, verb = "Changed by" }: { versions: readonly Wording[]; verb?: string }) =>
  versions.slice(1).map((now, at) => {
    const steps = now.version - versions[at].version;
    return (
      <div key={now.version} class="stack">
        {steps > 1 ? (
          <p class="quiet">Then {count(steps, "more revision")}.</p>
        ) : (
          <Diffs of={differencesOf(versions[at], now)} />
        )}
        {steps === 1 && <Byline verb={verb} of={now.provenance} />}
      </div>
    );
  });
