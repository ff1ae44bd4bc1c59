import { MATCHES } from "../read/queries.js";
import { Row } from "./parts/row.js";
import { Problem, Section } from "./parts/section.js";
import { useAnswer } from "./session.js";

export function Results({ words }: { words: string }) {
  const { data: matches, error } = useAnswer("search", { words });
  return (
    <Section title="Search results">
      <Problem message={error} />
      <p class="quiet" role="status">
        {!matches && !error && "Searching…"}
        {matches?.length === 0 && "Nothing has these words, now or in an earlier version."}
        {matches && matches.length >= MATCHES && "There may be more. Add a word to narrow them."}
      </p>
      <ul class="rows">
        {matches?.map((match) => (
          <li key={`${match.version} ${match.id}`}>
            <Row
              card={match}
              look={match.outdated ? { label: "outdated", icon: "superseded", tone: "out" } : undefined}
            >
              {match.outdated && <span class="note">Version {match.version}. The item has changed since.</span>}
            </Row>
          </li>
        ))}
      </ul>
    </Section>
  );
}
