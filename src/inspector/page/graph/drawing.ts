import cytoscape, { type Core, type EdgeSingular, type ElementDefinition, type Position } from "cytoscape";
import dagre from "cytoscape-dagre";
import { nodeId, styleOf } from "./elements.js";

cytoscape.use(dagre);

const MARGIN = 28;
/** Below this the cards cannot be read, so a large picture is shown in part until someone asks for it all. */
const LEGIBLE = 0.62;

/** Cytoscape lays out, draws the lines, and pans and zooms. `cards` is a layer of HTML that moves with it. */
export class Drawing {
  readonly #cy: Core;
  readonly #container: HTMLElement;
  readonly #sizes = new ResizeObserver(() => {
    this.#cy.resize();
    this.#frame();
  });
  #shape = "";
  #selected?: string;

  constructor(container: HTMLElement, cards: HTMLElement) {
    const cy = cytoscape({ container, minZoom: 0.1, maxZoom: 2, boxSelectionEnabled: false });
    cy.on("viewport", () => {
      cards.style.transform = `translate(${cy.pan().x}px, ${cy.pan().y}px) scale(${cy.zoom()})`;
    });
    cards.onwheel = (event) => {
      event.preventDefault();
      container.dispatchEvent(new WheelEvent(event.type, event));
    };
    this.#cy = cy;
    this.#container = container;
    this.#sizes.observe(container);
  }

  paint(): void {
    const style = getComputedStyle(this.#container);
    this.#cy.style(styleOf((name) => style.getPropertyValue(`--${name}`), style.fontFamily));
  }

  /** Returns where the items are. A change of status alone moves nothing. */
  show(elements: ElementDefinition[]): Position[] {
    const cy = this.#cy;
    const shape = JSON.stringify(elements.map(({ data }) => [data.id, data.source, data.target]));
    if (shape === this.#shape) {
      for (const { data, classes } of elements) cy.$id(data.id as string).json({ data, classes });
    } else {
      this.#shape = shape;
      cy.elements().remove();
      cy.add(elements);
      const down = this.#arrange("TB");
      if (down > this.#arrange("LR")) this.#arrange("TB");
      this.#frame();
    }
    return cy.nodes(".item").map((node) => ({ ...node.position() }));
  }

  /** Fades whatever is neither above nor below the selected item, and returns which items those are. */
  select(place: number): boolean[] {
    const cy = this.#cy;
    const selected = cy.$id(nodeId(place));
    cy.elements().removeClass("aside");
    if (selected.nonempty()) {
      cy.elements().not(selected.union(selected.predecessors()).union(selected.successors())).addClass("aside");
    }
    if (this.#selected !== selected.id()) {
      this.#selected = selected.id();
      this.#frame();
    }
    return cy.nodes(".item").map((node) => node.hasClass("aside"));
  }

  zoomBy(factor: number): void {
    const cy = this.#cy;
    cy.zoom({ level: cy.zoom() * factor, renderedPosition: { x: cy.width() / 2, y: cy.height() / 2 } });
  }

  fit(): void {
    this.#cy.zoom(this.#fittingZoom());
    this.#cy.center();
  }

  destroy(): void {
    this.#sizes.disconnect();
    this.#cy.destroy();
  }

  /** Returns the zoom at which the result fits. */
  #arrange(rankDir: "TB" | "LR"): number {
    const options: dagre.DagreLayoutOptions = {
      ...{ name: "dagre", fit: false, rankDir, nodeSep: 16, edgeSep: 12, rankSep: 24 },
      minLen: (edge: EdgeSingular) => edge.data("span"),
      useDagreEdgeControlPoints: true,
    };
    this.#cy.layout(options).run();
    this.#cy.edges().forEach((edge) => {
      const { controlPointWeights, controlPointDistances } = edge.scratch();
      if (edge.isLoop() || !controlPointWeights) return;
      edge.style({
        "curve-style": "unbundled-bezier",
        "control-point-weights": controlPointWeights,
        "control-point-distances": controlPointDistances,
      });
    });
    return this.#fittingZoom();
  }

  #fittingZoom(): number {
    const { w, h } = this.#cy.nodes().boundingBox();
    return Math.min(1.1, (this.#cy.width() - 2 * MARGIN) / w, (this.#cy.height() - 2 * MARGIN) / h);
  }

  #frame(): void {
    const cy = this.#cy;
    if (this.#fittingZoom() >= LEGIBLE || cy.nodes().empty()) {
      this.fit();
      return;
    }
    cy.zoom(LEGIBLE);
    cy.center(cy.$id(this.#selected ?? nodeId(0)));
    // Leave no empty margin on one side while cards are cut off on the other.
    const { x1, x2, y1, y2 } = cy.nodes().renderedBoundingBox();
    const shift = (from: number, to: number, room: number): number =>
      to - from < room ? (room - from - to) / 2 : Math.min(0, MARGIN - from) + Math.max(0, room - MARGIN - to);
    cy.panBy({ x: shift(x1, x2, cy.width()), y: shift(y1, y2, cy.height()) });
  }
}
