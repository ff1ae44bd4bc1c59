const LEAD = 40;

/** The first `most` characters, and a mark if there were more. */
export function clip(text: string, most: number): string {
  return text.length <= most ? text : `${text.slice(0, most - 1).replace(/\p{Cs}$/u, "")}…`;
}

/** Long texts are shown from just before their first difference, or both would look the same. */
export function aroundDifference(old: string, now: string, most: number): string[] {
  let same = 0;
  while (same < old.length && old[same] === now[same]) same++;
  const from = same > most - LEAD && Math.max(old.length, now.length) > most ? same - LEAD : 0;
  return [old, now].map((text) => (from ? "…" : "") + clip(text.slice(from), most));
}

/** The start of a JSON value on one line. It spells out little more than it shows, however large the value is. */
export function clipValue(value: unknown, most: number): string {
  if (typeof value === "string") return clip(value, most);
  let left = most;
  const json = JSON.stringify(value, (_, part) => {
    if (left-- < 0) return undefined;
    return typeof part === "string" || Array.isArray(part) ? part.slice(0, most) : part;
  });
  return clip(json, most);
}
