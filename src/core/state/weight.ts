/** About how many bytes a JSON value takes. The limit on nesting bounds the recursion. */
export function weigh(value: unknown): number {
  if (typeof value === "string") return 8 + value.length;
  if (typeof value !== "object" || value === null) return 8;
  let weight = 16;
  // V8 copies a frozen array and goes through the copy many times faster than it goes through the array.
  if (Array.isArray(value)) for (const element of [...value]) weight += weigh(element);
  else for (const key in value) weight += key.length + weigh(value[key as keyof object]);
  return weight;
}

/** The weight of the fields that an object does not share with another. */
export function weighBeside<T extends object>(value: T, other: T | undefined): number {
  let weight = 64;
  for (const key in value) if (value[key] !== other?.[key]) weight += weigh(value[key]);
  return weight;
}
