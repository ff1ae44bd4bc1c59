/** When items expire, roughly: for each stretch of nodes, a time before which none of them does. */
export class Expiries {
  static readonly STRETCH = 64;
  earliest = new Map<number, number>();
  soonest = Number.POSITIVE_INFINITY;

  note(node: number, atMs: number): void {
    const stretch = Math.floor(node / Expiries.STRETCH);
    this.earliest.set(stretch, Math.min(atMs, this.earliest.get(stretch) ?? atMs));
    this.soonest = Math.min(this.soonest, atMs);
  }

  /** The nodes that are due, in order. They stay due until `expiryOf` no longer gives them a time. */
  due(nowMs: number, expiryOf: (node: number) => number | undefined): number[] {
    if (nowMs < this.soonest) return [];
    const stretches = [...this.earliest].filter(([, atMs]) => atMs <= nowMs).map(([stretch]) => stretch);
    const nodes: number[] = [];
    for (const stretch of stretches.sort((a, b) => a - b)) {
      this.earliest.delete(stretch);
      for (let node = stretch * Expiries.STRETCH; node < (stretch + 1) * Expiries.STRETCH; node++) {
        const atMs = expiryOf(node);
        if (atMs === undefined) continue;
        this.note(node, atMs);
        if (atMs <= nowMs) nodes.push(node);
      }
    }
    this.soonest = [...this.earliest.values()].reduce((a, b) => Math.min(a, b), Number.POSITIVE_INFINITY);
    return nodes;
  }
}
