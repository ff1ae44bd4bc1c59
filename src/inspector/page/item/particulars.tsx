import type { ComponentChildren } from "preact";
import type { Wording } from "../../../core/model/item.js";
import { differencesOf, ON_PAGE } from "../../present/spelling.js";
import { listed } from "../../present/text.js";
import { isBlanked, REDACTED } from "../../read/cards.js";
import type { ItemDetail } from "../../read/detail.js";
import { AboutItem, Byline, Diffs, JsonValue, List, Long, Section } from "../parts/index.js";
import { Actions } from "../repair/actions.js";
import { restoring } from "../repair/edit.js";
import { isEditable } from "../repair/offers.js";
import { when } from "../words.js";

export function Particulars({ item, card, links, terms }: ItemDetail) {
  const link = (id?: string) =>
    id !== undefined && <AboutItem key={id} card={links.find((each) => each.id === id) ?? { id }} />;
  const json = (value: unknown) => value !== undefined && <JsonValue of={value} />;
  const facts: Record<string, ComponentChildren> = {
    Id: card.name !== item.id && <code>{item.id}</code>,
    Authority: item.authority,
    Force: item.force,
    Lasts: terms && `${terms.lasts}${terms.hasEnded ? ", which is over" : ""}`,
    Guards: terms?.asks && `You are asked before the agent ${terms.asks}.`,
    Scope: ON_PAGE.scope(item.scope),
    Provenance: <Byline of={item.provenance} />,
    // The top of the panel has the input, or the data of an item that is no effect and no part of a run.
    Data: (card.role || item.phase) && json(item.data),
    "Last ran because": !item.outdated && item.changed && `${listed(item.changed)} changed`,
    "Not seen": item.unseen?.join(", "),
    Answers: link(item.answers),
    About: item.about,
    "Best after": item.after?.map(link),
    Pinned: item.pinned && "in every brief",
    Expires: item.expiresAt && when(item.expiresAt),
    Probe: json(item.probe),
    Phase: card.phase,
    Attempt: item.fence,
    Result: json(item.result),
    Error: item.error && <Long text={item.error} />,
    Reversible: item.reversibleUntil && `until ${when(item.reversibleUntil)}`,
    Undoes: link(item.compensates),
    Series: item.series,
    "Replaced by": link(item.replacedBy),
  };
  const given = Object.entries(facts).filter(([, value]) => value);
  return (
    <Section title="Details">
      <dl>{given.map(([name, value]) => [<dt key="name">{name}</dt>, <dd key="value">{value}</dd>])}</dl>
    </Section>
  );
}

function VersionFooter({ detail, version, place }: { detail: ItemDetail; version: Wording; place: string }) {
  const { item, card } = detail;
  // A fingerprint is the outside world's to change, and what was redacted is gone.
  const differs = differencesOf(item, version).some(({ field }) => field !== "fingerprint");
  const canRestore = differs && isEditable(card) && !isBlanked(item, version);
  return (
    <>
      <Byline of={version.provenance} />
      <Actions subject={`${place} ${version.version} of ${item.id}`} of={[canRestore && restoring(detail, version)]} />
    </>
  );
}

/** The version that a search found. */
export function FoundVersion({ detail }: { detail: ItemDetail }) {
  const { earlier, item } = detail;
  if (!earlier) return null;
  return (
    <Section title={`Version ${earlier.version}, which is outdated`}>
      <Long as="blockquote" text={earlier.text} />
      <JsonValue of={earlier.data} />
      <VersionFooter detail={detail} version={earlier} place="found" />
      <p class="note">Version {item.version}, below, is what it says now.</p>
    </Section>
  );
}

export function Versions({ detail }: { detail: ItemDetail }) {
  const { versions, item, card } = detail;
  return (
    <Section title="Versions" count={versions.total}>
      <List of={versions} first={5} class="cards">
        {(version, at) => {
          const [before, isGone] = [versions.shown[at + 1], isBlanked(item, version)];
          return (
            <>
              <h3>Version {version.version}</h3>
              {before && !isGone ? (
                <Diffs of={differencesOf(before, version)} />
              ) : (
                <Long as="p" class="diff" text={isGone ? REDACTED : version.text} />
              )}
              {!before && versions.total > 1 && !card.role && <JsonValue of={version.data} />}
              <VersionFooter detail={detail} version={version} place="version" />
            </>
          );
        }}
      </List>
    </Section>
  );
}
