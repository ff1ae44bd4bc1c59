/** FNV-1a, for tables and for the names of caches. It is no digest: two texts may well have the same. */
export function quickHash(text: string): number {
  let sum = 0x811c9dc5;
  for (let at = 0; at < text.length; at++) sum = Math.imul(sum ^ text.charCodeAt(at), 0x01000193);
  return sum ^ (sum >>> 15);
}
