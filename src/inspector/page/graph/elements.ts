import type { ElementDefinition, StylesheetJson } from "cytoscape";
import { groupBy } from "../../../core/model/collections.js";
import type { Edge, Picture } from "../../read/picture.js";

export const CARD = { width: 168, height: 88 };

const MARKS: Partial<Record<Edge["state"], string>> = { changed: "✕", added: "new" };

/** Nodes go by their place in the picture, since an id can be anything, `__proto__` included. */
export const nodeId = (place: number): string => `item${place}`;

/** Alternatives meet in an "or" before their item, and the members of each meet in an "and" before that. */
export function elementsOf({ cards, edges }: Picture): ElementDefinition[] {
  const ids = new Map(cards.map(({ id }, place) => [id, nodeId(place)]));
  const nodes: ElementDefinition[] = [...ids.values()].map((id) => ({ data: { id }, classes: "item" }));
  const lines: ElementDefinition[] = [];
  const join = (label: string): string => {
    const id = `join${nodes.length}`;
    nodes.push({ data: { id, label }, classes: `join ${label}` });
    return id;
  };
  // A line between two items spans two ranks, which leaves a narrow rank between for the joins.
  const line = (source: string | undefined, target: string, state: string, span: number, label = ""): void => {
    lines.push({ data: { id: `line${lines.length}`, source, target, span, label }, classes: state });
  };
  const pin = ({ from, state, inferred }: Edge, target: string, span: number): void => {
    const look = state === "added" ? "changed" : state;
    line(ids.get(from), target, inferred ? `${look} inferred` : look, span, MARKS[state]);
  };

  for (const [to, pins] of groupBy(edges, (edge) => ids.get(edge.to) as string)) {
    const best = pins[0].alternative?.best;
    if (!best) {
      for (const edge of pins) pin(edge, to, 2);
      continue;
    }
    const or = join("or");
    for (const set of groupBy(pins, (edge) => edge.alternative?.place).values()) {
      const target = set.length > 1 ? join("and") : or;
      for (const edge of set) pin(edge, target, 1);
      if (target !== or) line(target, or, set[0].alternative?.state as string, 2);
    }
    line(or, to, best, 1);
  }
  return [...nodes, ...lines];
}

/** A canvas cannot read the page's variables, so `colour` looks them up. */
export function styleOf(colour: (name: string) => string, font: string): StylesheetJson {
  const stroke = (name: string) => ({
    "line-color": colour(name),
    "source-arrow-color": colour(name),
    "target-arrow-color": colour(name),
  });
  return [
    { selector: "core", style: { "active-bg-opacity": 0 } as never },
    { selector: "node, edge", style: { events: "no", "font-family": font, "font-weight": 600 } },
    // The item itself is a button that lies over this.
    { selector: ".item", style: { ...CARD, shape: "round-rectangle", "background-opacity": 0 } },
    {
      selector: ".join",
      style: {
        width: 44,
        height: 26,
        shape: "round-rectangle",
        label: "data(label)",
        "text-valign": "center",
        color: colour("text"),
        "background-color": colour("surface"),
        "border-width": 1.5,
        "border-color": colour("edge"),
      },
    },
    { selector: ".or", style: { width: 44, height: 40, shape: "diamond" } },
    {
      selector: "edge",
      style: { ...stroke("edge"), width: 1.5, "target-arrow-shape": "triangle", "arrow-scale": 0.9 },
    },
    { selector: "edge", style: { "curve-style": "bezier" } },
    { selector: ":loop", style: { "control-point-step-size": 90 } },
    // Colour and dashes tell how a line stands, so its ends tell that nobody declared it.
    {
      selector: ".inferred",
      style: {
        ...stroke("inferred"),
        "target-arrow-fill": "hollow",
        "arrow-scale": 1.3,
        "source-arrow-shape": "circle",
        "source-arrow-fill": "hollow",
      },
    },
    { selector: ".doubtful", style: { ...stroke("doubt"), width: 2, "line-style": "dotted" } },
    { selector: ".out", style: { ...stroke("open"), "line-style": "dashed", "line-dash-pattern": [6, 4] } },
    {
      selector: ".changed",
      style: {
        ...stroke("bad"),
        width: 2,
        "line-style": "dashed",
        "line-dash-pattern": [6, 4],
        label: "data(label)",
        color: colour("bad"),
        "text-background-color": colour("ground"),
        "text-background-opacity": 1,
        "text-background-padding": "2px",
      },
    },
    // The middle of a line to a join can lie against another card, whose pin would then seem broken.
    { selector: ".changed[span = 1]", style: { label: "", "source-label": "✕", "source-text-offset": 12 } },
    { selector: ".aside", style: { opacity: 0.4 } },
  ];
}
