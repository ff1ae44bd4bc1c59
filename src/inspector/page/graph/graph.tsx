import type { Position } from "cytoscape";
import { useLayoutEffect, useMemo, useRef, useState } from "preact/hooks";
import type { Repair } from "../../../index.js";
import type { Picture } from "../../read/picture.js";
import { usePage } from "../context.js";
import { Badge, lookOf } from "../parts/badge.js";
import { Icon, IconButton } from "../parts/icon.js";
import { marksOf } from "../parts/impact.js";
import { go, selecting } from "../route.js";
import { legible } from "../words.js";
import { Drawing } from "./drawing.js";
import { CARD } from "./elements.js";

function Legend({ edges }: Picture) {
  return (
    <ul class="legend" aria-label="Legend">
      <li class="holds">holds up</li>
      <li class="doubtful">in doubt</li>
      <li class="fallen">no longer holds</li>
      <li class="changed">✕ changed since</li>
      {edges.some(({ inferred }) => inferred) && <li class="inferred">▷ inferred</li>}
      <li>◇ alternatives</li>
    </ul>
  );
}

export function Graph({ picture, foreseen, theme }: { picture: Picture; foreseen?: Repair; theme: string }) {
  const { route } = usePage();
  const { item } = route;
  const canvas = useRef<HTMLDivElement>(null);
  const layer = useRef<HTMLDivElement>(null);
  const drawing = useRef<Drawing>(undefined);
  const [placed, setPlaced] = useState({ cards: [] as Picture["cards"], at: [] as Position[], aside: [] as boolean[] });
  const marks = useMemo(() => marksOf(foreseen), [foreseen]);

  useLayoutEffect(() => {
    drawing.current = new Drawing(canvas.current as HTMLElement, layer.current as HTMLElement);
    return () => drawing.current?.destroy();
  }, []);
  useLayoutEffect(() => drawing.current?.paint(), [theme]);
  useLayoutEffect(() => {
    const { cards } = picture;
    const current = drawing.current as Drawing;
    const positions = current.show(picture);
    const selected = cards.findIndex(({ id }) => id === item);
    setPlaced({ cards, at: positions, aside: current.select(selected, !foreseen) });
  }, [picture, item, foreseen]);

  return (
    <>
      <div class="graph">
        <div class="canvas" ref={canvas} />
        {/* The list of items offers the same to the keyboard and to screen readers. */}
        <div class="layer" ref={layer} aria-hidden="true">
          {placed.cards.map((card, place) => {
            const mark = marks.get(card.id);
            const look = mark ?? lookOf(card);
            const { x, y } = placed.at[place];
            const states = [mark && "foreseen", card.id === item && "selected", placed.aside[place] && "aside"];
            return (
              <button
                key={card.id}
                type="button"
                tabIndex={-1}
                class={["node", card.kind, look.tone, ...states.filter(Boolean)].join(" ")}
                title={`${card.name} (${card.kind})\n${card.text}`}
                style={{
                  width: `${CARD.width}px`,
                  height: `${CARD.height}px`,
                  translate: `${x - CARD.width / 2}px ${y - CARD.height / 2}px`,
                }}
                onMouseDown={(event) => event.preventDefault()}
                onClick={() => go(selecting(route, card.id))}
              >
                <span class="top">
                  <span class="kind">
                    <Icon name={card.kind} /> <span>{card.kind}</span>
                  </span>
                  <Badge {...look} />
                </span>
                <span class={card.name === card.id ? "id" : "id titled"}>{legible(card.name)}</span>
                {card.name === card.id && card.text !== card.id && <span class="text">{legible(card.text)}</span>}
              </button>
            );
          })}
        </div>
      </div>
      <footer>
        <Legend {...picture} />
        <IconButton icon="plus" label="Zoom in" onClick={() => drawing.current?.zoomBy(1.25)} />
        <IconButton icon="minus" label="Zoom out" onClick={() => drawing.current?.zoomBy(0.8)} />
        <IconButton icon="fit" label="Fit the graph" onClick={() => drawing.current?.fit()} />
      </footer>
    </>
  );
}
