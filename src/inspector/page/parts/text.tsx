import { diffWordsWithSpace } from "diff";
import { useMemo, useState } from "preact/hooks";
import type { Provenance, Wording } from "../../../model/item.js";
import { hrefOf } from "../route.js";
import { figure, pretty, scopeText, when } from "../words.js";

const LONG = 5000;

/** A text may have millions of characters, which are laid out only on request. */
export function Long({ text }: { text: string }) {
  const [isWhole, setWhole] = useState(false);
  if (isWhole || text.length <= LONG) return <>{text}</>;
  return (
    <>
      {text.slice(0, LONG)}…{" "}
      <button type="button" class="plain" onClick={() => setWhole(true)}>
        Show all {figure(text.length)} characters
      </button>
    </>
  );
}

/** Word by word where most of the text stayed. A rewrite reads better as the old, then the new. */
function partsOf(before: string, after: string): { value: string; added?: boolean; removed?: boolean }[] | undefined {
  const parts = diffWordsWithSpace(before, after, { timeout: 50 }) ?? [];
  const kept = parts.reduce((sum, { value, added, removed }) => sum + (added || removed ? 0 : value.length), 0);
  return kept >= 0.6 * Math.max(before.length, after.length) ? parts : undefined;
}

export function Diff({ before, after, label }: { before: string; after: string; label?: string }) {
  const parts = useMemo(() => partsOf(before, after), [before, after]);
  if (before === after) return null;
  const rewrite = [
    { value: before, removed: true },
    { value: after, added: true },
  ].filter(({ value }) => value);
  return (
    <p class={parts ? "diff" : "diff rewrite"}>
      {label && <span class="note">{label} </span>}
      {(parts ?? rewrite).map(({ value, added, removed }, at) => {
        const Tag = added ? "ins" : removed ? "del" : "span";
        return (
          <Tag key={at}>
            <Long text={value} />
          </Tag>
        );
      })}
    </p>
  );
}

export function Difference({ before, after }: { before: Wording; after: Wording }) {
  const where = ({ scope }: Wording) => scopeText(scope) || "everywhere";
  return (
    <>
      <Diff before={before.text} after={after.text} />
      <Diff label="Data" before={pretty(before.data)} after={pretty(after.data)} />
      <Diff label="Force" before={before.force ?? ""} after={after.force ?? ""} />
      <Diff label="Scope" before={where(before)} after={where(after)} />
      <Diff label="Fingerprint" before={before.fingerprint ?? ""} after={after.fingerprint ?? ""} />
    </>
  );
}

export function Byline({ of, verb = "By" }: { of: Provenance; verb?: string }) {
  const { actor, time, seq, source, reason } = of;
  return (
    <p class="note">
      {verb} <bdi>{actor.name}</bdi>
      {actor.name !== actor.authority && ` (${actor.authority})`} · {when(time)} ·{" "}
      <a href={hrefOf({ at: seq })}>seq {seq}</a>
      {source && (
        <span class="line">
          Source: <Long text={source} />
        </span>
      )}
      {reason && (
        <span class="line">
          Reason: <Long text={reason} />
        </span>
      )}
    </p>
  );
}
