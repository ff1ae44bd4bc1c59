const COMMON = new Set(
  `about actually after again all also always and any anything are because been before being both but can cannot could
  did does doing don done each else every false for from get got had has have help her here him his how instead into
  its just keep know let like longer make may might more much must need never new no none not now null okay one only other
  our out over please same shall she should some such sure than thank thanks that the their them then there these they
  this those too true use used using very want was way well were what when where which while who why will with without
  would yes yet you your`.split(/\s+/),
);

export function isCommon(word: string): boolean {
  return COMMON.has(word);
}

/** The lower-case words of a name such as `getUser_details`, or of prose. */
export function wordsOf(text: string): string[] {
  const spaced = text.replace(/(\p{Ll})(\p{Lu})/gu, "$1 $2");
  return spaced.toLowerCase().match(/\p{L}{1,40}/gu) ?? [];
}

/** Crude, but enough to make "cancel", "cancelled" and "cancellation" meet. */
function stem(word: string): string {
  return word.replace(/(?<=.{3})(?:ing|ed|es|e|(?<!s)s)$/, "").slice(0, 6);
}

/** What a text is about: the stem of each telling word, with the word. */
export type Topics = ReadonlyMap<string, string>;

export function topicsOf(text: string): Map<string, string> {
  const topics = new Map<string, string>();
  for (const word of wordsOf(text)) if (word.length > 2 && !isCommon(word)) topics.set(stem(word), word);
  return topics;
}

/** The words of `a` whose stems are in `b` too. */
export function sharedTopics(a: Topics, b: Topics): string[] {
  const shared: string[] = [];
  for (const [key, word] of a) if (b.has(key)) shared.push(word);
  return shared;
}
