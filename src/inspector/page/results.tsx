import { useState } from "preact/hooks";
import { MOST } from "../read/queries.js";
import { useAnswer } from "./context.js";
import { Row } from "./parts/row.js";
import { Problem, Section } from "./parts/section.js";

const MOST_MATCHES = 1000;

export function Results({ words }: { words: string }) {
  const { data: matches, error, widen } = useAnswer("search", { words });
  const [most, setMost] = useState(MOST);
  const showMore = (): void => {
    setMost(MOST_MATCHES);
    widen(MOST_MATCHES);
  };
  const isCut = matches && matches.length >= most;
  return (
    <Section title="Search results">
      <Problem error={error} />
      <p class="quiet" role="status">
        {!matches && !error && "Searching…"}
        {matches?.length === 0 && "Nothing has these words, now or in an earlier version."}
        {isCut && "There may be more. Add a word to narrow them."}
      </p>
      <ul class="rows">
        {matches?.map((match) => (
          <li key={`${match.version} ${match.id}`}>
            {match.outdated ? (
              <Row
                card={match}
                version={match.version}
                look={{ label: "outdated", icon: "superseded", tone: "out" }}
                hasText
              >
                <span class="note">Version {match.version}. The item has changed since.</span>
              </Row>
            ) : (
              <Row card={match} />
            )}
          </li>
        ))}
      </ul>
      {isCut && most < MOST_MATCHES && (
        <button type="button" class="plain" onClick={showMore}>
          Show more
        </button>
      )}
    </Section>
  );
}
