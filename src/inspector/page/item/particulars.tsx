import type { ComponentChildren } from "preact";
import type { Detail } from "../../read/detail.js";
import { ItemLink } from "../parts/row.js";
import { List, Section } from "../parts/section.js";
import { Byline, Difference, Long } from "../parts/text.js";
import { pretty, scopeText, when } from "../words.js";

const json = (value: unknown) =>
  value !== undefined && (
    <pre>
      <Long text={pretty(value)} />
    </pre>
  );

export function Particulars({ item }: Pick<Detail, "item">) {
  const facts: Record<string, ComponentChildren> = {
    Authority: item.authority,
    Force: item.force,
    Scope: scopeText(item.scope) || "everywhere",
    Provenance: <Byline of={item.provenance} />,
    Data: json(item.data),
    Answers: item.answers && <ItemLink id={item.answers} />,
    Pinned: item.pinned && "in every brief",
    Expires: item.expiresAt && when(item.expiresAt),
    Probe: json(item.probe),
    Phase: item.phase,
    Attempt: item.fence,
    Input: json(item.input),
    Result: json(item.result),
    Error: item.error && <Long text={item.error} />,
    Reversible: item.reversibleUntil && `until ${when(item.reversibleUntil)}`,
    Undoes: item.compensates && <ItemLink id={item.compensates} />,
  };
  return (
    <Section title="Details">
      <dl>
        {Object.entries(facts)
          .filter(([, value]) => value)
          .map(([name, value]) => (
            <div key={name}>
              <dt>{name}</dt>
              <dd>{value}</dd>
            </div>
          ))}
      </dl>
    </Section>
  );
}

export function Versions({ detail: { versions } }: { detail: Detail }) {
  return (
    <Section title="Versions" count={versions.total}>
      <List of={versions} first={5} class="cards">
        {(version, at) => (
          <>
            <h3>Version {version.version}</h3>
            {versions.shown[at + 1] ? (
              <Difference before={versions.shown[at + 1]} after={version} />
            ) : (
              <p class="diff">
                <Long text={version.text} />
              </p>
            )}
            <Byline of={version.provenance} />
          </>
        )}
      </List>
    </Section>
  );
}
