/** Works out every item again, over one flat array. Where an item relies on a later one, it sweeps until none rises. */
export function fullRecomputation({ supports }) {
  const size = supports.length;
  const program = Int32Array.from(supports.flatMap((sets) => [sets.length, ...sets.flatMap((s) => [s.length, ...s])]));
  const inOrder = supports.every((sets, node) => sets.flat().every((member) => member < node));
  const standing = new Uint8Array(size).fill(1);

  function sweep(holds) {
    let rose = false;
    for (let node = 0, at = 0; node < size; node++) {
      let sets = program[at++];
      let supported = sets === 0 ? 1 : 0;
      for (; sets > 0; sets--) {
        let intact = 1;
        for (let members = program[at++]; members > 0; members--) intact &= holds[program[at++]];
        supported |= intact;
      }
      rose ||= (supported & standing[node]) > holds[node];
      holds[node] = supported & standing[node];
    }
    return rose;
  }

  function solve() {
    const holds = new Uint8Array(size);
    while (sweep(holds) && !inOrder);
    return holds;
  }

  let before = solve();
  return {
    set(node, stands) {
      standing[node] = Number(stands);
      const [after, moved] = [solve(), []];
      for (let other = 0; other < size; other++) if (after[other] !== before[other]) moved.push(other);
      before = after;
      return moved;
    },
  };
}
