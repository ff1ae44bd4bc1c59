import { useLayoutEffect, useMemo, useRef, useState } from "preact/hooks";
import { reachableFrom } from "../../../core/model/collections.js";
import type { Card } from "../../read/cards.js";
import type { Picture } from "../../read/picture.js";
import { Badge, foreseenLooks, IconButton, KindLabel, lookOf } from "../parts/index.js";
import { foreseen, go, selecting, usePage } from "../state.js";
import { classes } from "../words.js";
import { type Box, diagramOf, layoutsOf, neighboursIn } from "./layout.js";
import { shapesOf } from "./routing.js";
import { Viewport } from "./viewport.js";

const MARKS: Record<string, string> = { changed: "✕", added: "new" };

function Node({ card, box: { centre, size }, isAside }: { card: Card; box: Box; isAside: boolean }) {
  const { route } = usePage();
  const { id, kind, name, text } = card;
  const mark = foreseenLooks.value.get(id);
  const look = mark ?? lookOf(card);
  return (
    <button
      type="button"
      tabIndex={-1}
      class={classes("node", kind, look.tone, mark && "foreseen", id === route.item && "selected", isAside && "aside")}
      title={`${name} (${kind})\n${text}`}
      style={{ width: `${size[0]}px`, height: `${size[1]}px`, left: `${centre[0]}px`, top: `${centre[1]}px` }}
      onMouseDown={(event) => event.preventDefault()}
      onClick={() => go(selecting(route, id))}
    >
      <span class="top">
        <KindLabel kind={kind} />
        <Badge {...look} />
      </span>
      <span class={name === id ? "id clip" : "id titled clamp"}>{name}</span>
      {name === id && text !== id && <span class="text clamp">{text}</span>}
    </button>
  );
}

function Drawing({ picture, viewport }: { picture: Picture; viewport: Viewport }) {
  const { item } = usePage().route;
  const { cards, around, reach } = picture;
  const { nodes, lines } = diagramOf(picture);
  // A change of status alone moves nothing. The graph runs rightward, or downward where that fits clearly better.
  const { boxes, shapes } = useMemo(() => {
    const layouts = layoutsOf({ nodes, lines });
    const axis = viewport.zoomToFit(layouts[1]) > 1.15 * viewport.zoomToFit(layouts[0]) ? 1 : 0;
    return { boxes: layouts[axis], shapes: shapesOf(lines, layouts[axis], axis) };
  }, [JSON.stringify([nodes, lines.map(({ from, to }) => [from, to])])]);
  const selected = cards.findIndex(({ id }) => id === item);
  const next = neighboursIn(lines);
  const related = [next, neighboursIn(lines, true)].flatMap((each) => [...reachableFrom([selected], each)]);
  const isAside = (node: number): boolean => selected >= 0 && !foreseen.value && !related.includes(node);
  // The supports would push the dependents out of view. A line to one may pass an `and` and an `or`.
  const near = reachableFrom([Math.max(selected, 0)], (node) => (node === selected || !cards[node] ? next(node) : []));

  useLayoutEffect(() => viewport.reset(), [around, reach]);
  useLayoutEffect(() => void (boxes[selected] && !viewport.shows(boxes[selected]) && viewport.reset()), [item]);
  useLayoutEffect(() =>
    viewport.frame(
      boxes,
      [...near].flatMap((node) => boxes[node] ?? []),
    ),
  );
  return (
    <>
      <svg aria-hidden="true">
        {lines.map(({ from, to, state, inferred }, at) => (
          <g key={at} class={classes("link", state, inferred && "inferred", (isAside(from) || isAside(to)) && "aside")}>
            <path d={shapes[at].path} />
            <polygon points={shapes[at].arrow} />
            {inferred && <circle cx={shapes[at].start[0]} cy={shapes[at].start[1]} r={6} />}
            <text transform={`translate(${shapes[at].label})`}>{MARKS[state]}</text>
          </g>
        ))}
        {nodes.map(
          (join, at) =>
            join !== "item" && (
              <g key={at} class={classes("join", isAside(at) && "aside")} transform={`translate(${boxes[at].centre})`}>
                {join === "or" ? (
                  <path d="M-22 0 0-20 22 0 0 20Z" />
                ) : (
                  <rect x={-22} y={-13} width={44} height={26} rx={6} />
                )}
                <text>{join}</text>
              </g>
            ),
        )}
      </svg>
      {cards.map((card, at) => (
        <Node key={card.id} card={card} box={boxes[at]} isAside={isAside(at)} />
      ))}
    </>
  );
}

export function GraphCanvas({ picture }: { picture: Picture }) {
  const frame = useRef<HTMLDivElement>(null);
  const [viewport, setViewport] = useState<Viewport>();
  useLayoutEffect(() => {
    const made = new Viewport(frame.current as HTMLElement);
    setViewport(made);
    return () => made.close();
  }, []);
  return (
    <>
      <div class="graph" ref={frame}>
        {/* The list of items offers the same to the keyboard and to screen readers. */}
        <div class="layer" aria-hidden="true">
          {viewport && <Drawing picture={picture} viewport={viewport} />}
        </div>
      </div>
      <footer class="bar">
        <ul class="legend bar wrap grow note" aria-label="Legend">
          <li class="link">holds up</li>
          <li class="link doubtful">in doubt</li>
          <li class="link out">no longer holds</li>
          <li class="link changed">✕ changed since</li>
          {picture.edges.some(({ inferred }) => inferred) && <li class="link inferred">▷ inferred</li>}
          <li>◇ alternatives</li>
        </ul>
        <IconButton icon="plus" label="Zoom in" onClick={() => viewport?.zoomBy(1.25)} />
        <IconButton icon="minus" label="Zoom out" onClick={() => viewport?.zoomBy(0.8)} />
        <IconButton icon="fit" label="Fit the graph" onClick={() => viewport?.fit()} />
      </footer>
    </>
  );
}
