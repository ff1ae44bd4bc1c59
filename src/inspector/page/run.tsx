import { useEffect, useLayoutEffect, useRef, useState } from "preact/hooks";
import { isSpeaker, SPEAKERS } from "../present/names.js";
import { count } from "../present/text.js";
import type { Card } from "../read/cards.js";
import type { RunCard, RunRequest } from "../read/run.js";
import {
  Badge,
  Button,
  foreseenLooks,
  Icon,
  Inferred,
  ItemLink,
  LinkButton,
  List,
  lookOf,
  Problem,
} from "./parts/index.js";
import { hrefOf, selecting, usePage, useQuery } from "./state.js";
import { classes, troubleOf } from "./words.js";

/** A run is mostly valid, so only news gets a badge. */
function News({ card }: { card: Card }) {
  const isNews = card.status !== "valid" || card.phase || card.met !== undefined;
  const look = foreseenLooks.value.get(card.id) ?? (isNews ? lookOf(card) : undefined);
  return look ? <Badge {...look} /> : null;
}

const isOrReturned = (card: RunCard, item?: string): boolean => [card, ...card.results].some(({ id }) => id === item);

function RunLine({ card }: { card: RunCard }) {
  const { route } = usePage();
  const { id, kind, role, name, text, results, restsOn } = card;
  const speaker = isSpeaker(role) ? SPEAKERS[role].label : undefined;
  const link = (to: string) => ({ href: hrefOf(selecting(route, to)), "aria-current": route.item === to || undefined });
  const isSelected = isOrReturned(card, route.item);
  // A command that is still running reports with no output first.
  const told = results.filter((result, at) => result.text || result.id === route.item || at === results.length - 1);
  // A reply rests on its whole turn, which is plain from where it stands.
  const showsSupports = restsOn.total > 0 && (!speaker || isSelected || card.status !== "valid");
  return (
    <li class={classes("entry", role, kind === "effect" && "effect")}>
      <a class="line" {...link(id)}>
        <span class="kind" title={kind}>
          {!speaker && <Icon name={kind} />}
          {speaker ?? (role && kind !== "effect" ? role : kind)}
        </span>
        <span class={speaker ? "said clamp" : "id"}>{speaker ? text : name}</span>
        <News card={card} />
      </a>
      {!role && name === id && text !== id && <p class="text">{text}</p>}
      {told.map((result) => (
        <a key={result.id} class={classes("bar note", result.failed && "broken")} {...link(result.id)}>
          <span class="text clip grow">
            {result.failed ? "Failed" : "Returned"}
            {result.text ? `: ${result.text}` : result.failed ? ", with no output" : " nothing"}
          </span>
          <News card={result} />
        </a>
      ))}
      {showsSupports && (
        <div class="rests">
          <span class="note">{card.hasAlternatives ? "Rests on some of" : "Rests on"}</span>
          <List of={restsOn} first={isSelected || kind === "effect" ? 12 : 3}>
            {(member) => (
              <div class={classes("support", member.inferred && "inferred")}>
                <ItemLink card={member} />
                {member.state !== "holds" && <span class="broken"> {troubleOf(member)}</span>}
                <Inferred by={member.inferred} isClipped={!isSelected} />
              </div>
            )}
          </List>
        </div>
      )}
      {isSelected && restsOn.total > 0 && route.only !== route.item && (
        <LinkButton label="Only what led to this" to={{ only: route.item }} />
      )}
    </li>
  );
}

/** What was said and done, in order. */
export function RunView() {
  const { item, at, only } = usePage().route;
  const [stretch, setStretch] = useState<RunRequest>({ around: item });
  const { onlyEffects } = stretch;
  const { data: run, error, isBehind } = useQuery("run", { at, only, ...stretch });
  const box = useRef<HTMLDivElement>(null);
  const isListed = run?.turns.flat().some((card) => isOrReturned(card, item));

  useEffect(() => {
    if (item !== undefined && run && !isListed) setStretch({ around: item });
  }, [item]);
  // A new stretch is entered from the side that the person came from. One who is at the end follows new items.
  const place = useRef({ stretch, isAtEnd: false });
  useLayoutEffect(() => {
    if (isBehind) return;
    const isNew = place.current.stretch !== stretch;
    if (isNew) place.current = { stretch, isAtEnd: Boolean(stretch.latest || stretch.before) };
    if (isNew || place.current.isAtEnd) box.current?.scrollTo(0, place.current.isAtEnd ? box.current.scrollHeight : 0);
  }, [stretch, isBehind, run?.last]);
  const noteEnd = ({ currentTarget }: Event): void => {
    const { scrollTop, clientHeight, scrollHeight } = currentTarget as HTMLElement;
    place.current.isAtEnd = scrollTop > 0 && scrollTop + clientHeight >= scrollHeight - 2;
  };
  // Only the run itself scrolls: on a phone the page must stay on the panel.
  useLayoutEffect(() => {
    const frame = box.current?.getBoundingClientRect();
    const selected = box.current?.querySelector("[aria-current]")?.getBoundingClientRect();
    if (!frame || !selected || (selected.top >= frame.top && selected.bottom <= frame.bottom)) return;
    box.current?.scrollBy(0, selected.top - frame.top - frame.height / 3);
  }, [item, isListed]);
  // On a phone the link that asks for this is in the panel, a screen or more above.
  useEffect(() => {
    if (only !== undefined) box.current?.parentElement?.scrollIntoView({ block: "nearest" });
  }, []);

  const move = (label: string, to: RunRequest) => (
    <Button label={label} onClick={() => setStretch({ onlyEffects, ...to })} />
  );
  const effects = count(run?.effects ?? 0, "effect");
  const canFilter = only === undefined && run && (onlyEffects || run.effects > 0);
  return (
    <section class="run view" aria-label="Run">
      <header class="bar wrap">
        <p class="grow">
          {run?.goal && ["Only what led to ", <ItemLink key="goal" card={run.goal} />, " "]}
          {run && <span class="note">{onlyEffects ? effects : count(run.total, "item")}</span>}
        </p>
        {only !== undefined && <LinkButton label="Show everything" to={{ only: undefined }} />}
        {canFilter &&
          move(onlyEffects ? "Show everything" : `Only the ${effects}`, { around: item, onlyEffects: !onlyEffects })}
        {run?.hasEarlier && move("First", {})}
        {run?.hasLater && move("Latest", { latest: true })}
      </header>
      <Problem error={error} />
      <div class="turns" ref={box} onScroll={noteEnd}>
        {run?.hasEarlier && move("Earlier", { before: run.first })}
        {run?.turns.map((cards) => (
          <ol key={cards[0].id} class="turn box">
            {cards.map((card) => (
              <RunLine key={card.id} card={card} />
            ))}
          </ol>
        ))}
        {run?.hasLater && move("Later", { after: run.last })}
      </div>
    </section>
  );
}
