// Each item has a signal (is it retracted?), a computed (does it hold?) and an effect that reports a change.
// Neither library can find a least fixpoint, so neither is given a graph with cycles.
import * as preact from "@preact/signals-core";
import * as alien from "alien-signals";

export function alienSignals({ supports }) {
  let moved = [];
  const standing = supports.map(() => alien.signal(true));
  const holds = supports.map((sets, node) =>
    alien.computed(
      () => standing[node]() && (sets.length === 0 || sets.some((set) => set.every((member) => holds[member]()))),
    ),
  );
  holds.forEach((value, node) => {
    alien.effect(() => {
      value();
      moved.push(node);
    });
  });
  return {
    set(node, stands) {
      moved = [];
      standing[node](stands);
      return moved;
    },
  };
}

export function preactSignals({ supports }) {
  let moved = [];
  const standing = supports.map(() => preact.signal(true));
  const holds = supports.map((sets, node) =>
    preact.computed(
      () =>
        standing[node].value && (sets.length === 0 || sets.some((set) => set.every((member) => holds[member].value))),
    ),
  );
  holds.forEach((computed, node) => {
    preact.effect(() => {
      computed.value;
      moved.push(node);
    });
  });
  return {
    set(node, stands) {
      moved = [];
      standing[node].value = stands;
      return moved;
    },
  };
}
