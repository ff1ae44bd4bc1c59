import fc from "fast-check";

function placesIn(value, path = []) {
  const inner = typeof value === "object" && value !== null ? Object.entries(value) : [];
  return [{ path, value }, ...inner.flatMap(([key, each]) => placesIn(each, [...path, key]))];
}

/** A sound JSON value with a few of its parts dropped, or replaced by junk or by other parts of itself. */
export function damaged(sound) {
  const places = placesIn(sound);
  const odd = fc.constantFrom(undefined, null, "", "__proto__", "\0", -1, 0, 2, 1e308, [], {}, [[]]);
  const edit = fc.constantFrom(...places.slice(1)).chain(({ path, value: old }) => {
    const alike = places.filter((place) => place.path.at(-1) === path.at(-1) || typeof place.value === typeof old);
    const value = fc.oneof(odd, fc.jsonValue({ maxDepth: 2 }), fc.constantFrom(...alike.map((place) => place.value)));
    return fc.record({ path: fc.constant(path), value });
  });
  return fc.array(edit, { minLength: 1, maxLength: 3 }).map((edits) => {
    const copy = structuredClone(sound);
    for (const { path, value } of edits) {
      const parent = path.slice(0, -1).reduce((part, key) => part?.[key], copy);
      if (typeof parent === "object" && parent !== null) parent[path.at(-1)] = structuredClone(value);
    }
    return JSON.parse(JSON.stringify(copy));
  });
}
