import { select } from "d3-selection";
import { type D3ZoomEvent, ZoomTransform, zoom, zoomTransform } from "d3-zoom";
import { type Box, boundsOf, GAP, type Pair, pairOf } from "./layout.js";

const MARGIN = 28;
/** Text is never drawn smaller than 11 pixels. Down to this zoom a card says all that it has, in 12 pixels or more. */
const FULL = 11 / 12;
/** Down to this it keeps its name and status, and then nothing. So a large picture is shown in part until someone asks. */
const LEGIBLE = 0.62;
/** A picture that cannot be shown whole may as well have room for its titles. */
const IN_PART = 0.8;

/** Pans and zooms a layer within its frame. */
export class Viewport {
  readonly #frame: HTMLElement;
  readonly #zoom = zoom<HTMLElement, unknown>().scaleExtent([0.1, 2]).clickDistance(4);
  readonly #sizes = new ResizeObserver(() => this.frame());
  #boxes: readonly Box[] = [];
  #near: readonly Box[] = [];
  /** The person has panned or zoomed, and a live update must not undo that. */
  #isSteered = false;

  constructor(frame: HTMLElement) {
    const layer = frame.firstElementChild as HTMLElement;
    this.#frame = frame;
    this.#zoom.on("zoom", ({ transform: { x, y, k }, sourceEvent }: D3ZoomEvent<HTMLElement, unknown>) => {
      if (sourceEvent) this.#isSteered = true;
      layer.style.transform = `translate(${x}px, ${y}px) scale(${k})`;
      layer.style.setProperty("--zoom", String(k));
      // The lines of text that fit below a card's status.
      layer.style.setProperty("--room", String(Math.floor((88 * k - 8) / 14.4) - 1));
      layer.dataset.detail = k >= FULL ? "full" : k >= LEGIBLE ? "name" : "none";
    });
    select(frame).call(this.#zoom).on("dblclick.zoom", null);
    this.#sizes.observe(frame);
  }

  close(): void {
    this.#sizes.disconnect();
  }

  /** Lets the next `frame` move the view again. */
  reset(): void {
    this.#isSteered = false;
  }

  get #room(): Pair {
    return [this.#frame.clientWidth, this.#frame.clientHeight];
  }

  zoomToFit(boxes: readonly Box[]): number {
    const { size } = boundsOf(boxes);
    return Math.max(0.01, Math.min(1.1, ...pairOf((axis) => (this.#room[axis] - 2 * MARGIN) / size[axis])));
  }

  zoomBy(factor: number): void {
    this.#isSteered = true;
    this.#zoom.scaleBy(select(this.#frame), factor);
  }

  shows({ centre, size }: Box): boolean {
    const view = zoomTransform(this.#frame);
    const [at, room] = [view.apply([...centre]), this.#room];
    return [0, 1].every((axis) => Math.abs(at[axis] - room[axis] / 2) <= (room[axis] - view.k * size[axis]) / 2);
  }

  fit(): void {
    this.#isSteered = this.zoomToFit(this.#boxes) < LEGIBLE;
    this.#show(this.zoomToFit(this.#boxes));
  }

  /** Shows everything if that is legible. Otherwise it centres on the first of `near`, and keeps the rest of them in view. */
  frame(boxes = this.#boxes, near = this.#near): void {
    [this.#boxes, this.#near] = [boxes, near];
    const fitting = this.zoomToFit(boxes);
    if (!this.#isSteered) this.#show(fitting >= LEGIBLE ? fitting : IN_PART);
  }

  #show(k: number): void {
    if (this.#boxes.length === 0) return;
    const [whole, wanted] = [boundsOf(this.#boxes), boundsOf(this.#near)];
    const [x, y] = pairOf((axis) => {
      const half = this.#room[axis] / 2 / k;
      const within = (at: number, { centre }: Box, slack: number) =>
        Math.min(Math.max(at, centre[axis] - slack), centre[axis] + slack);
      // Leave no empty margin on one side while cards are cut off on the other.
      const middle = within(this.#near[0].centre[axis], whole, Math.max(0, whole.size[axis] / 2 + MARGIN / k - half));
      const slack = half - GAP / k - wanted.size[axis] / 2;
      return k * (half - (slack < 0 ? middle : within(middle, wanted, slack)));
    });
    this.#zoom.transform(select(this.#frame), new ZoomTransform(k, x, y));
  }
}
