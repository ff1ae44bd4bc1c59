import { matchesOf } from "../model/matches.js";
import { cardNumbers } from "./card-numbers.js";
import { isCredentialName, mayBeCredential, TOKEN_SHAPES } from "./credential-names.js";
import { type Range, vendorTokens } from "./secretlint.js";

/** What stands in the place of a credential. It is the same for all, so that it tells nothing of any. */
export const MASK = "[masked]";

// Every repetition in these patterns is bounded, or cannot fail once it has begun, so that hostile text costs linear time.

/** A quoted value, also inside a JSON string, or else one word. */
const VALUE = String.raw`\\"(?<escaped>[^"\\\n]{1,2000})\\"|"(?<double>(?:[^"\\\n]|\\.){1,2000})"|'(?<single>[^'\n]{1,2000})'|(?:\\?["'\x60])?(?<bare>(?:[^\s"'\x60\\&;]|&(?![&\s]|[\w.[\]-]{1,40}=|$)){1,2000})`;
const VALUE_HERE = new RegExp(`(?:(?:Bearer|Basic|Token) +)?(?:${VALUE})`, "dy");
const REST_OF_WORD = /[\w+/=.-]*/y;
/** `NAME=`, `"name": `, `--name ` and "the password is ". It finds a name's end and looks back, since few words end so. */
const NAMED =
  /(?:key|token|secret|pass(?:w(?:or)?d|phrase)?|pwd|auth(?:orization)?|credentials?|_pat)(?:_[a-z\d]{1,20}){0,2}(?![\w-])(?<=(?<![\w-])(?<name>(?:(?:api|access|secret|private|auth) )?[\w-]{3,140}))(?<quote>(?:\\?["'])?)(?<sign>\*{0,2}[ \t]{0,40}(?::=|=>|=(?!=)|:(?!:)(?:\*\*)?)[ \t]{0,40}| is:? | )/gi;
/** The first group of each, or else all of it, is a credential wherever it stands. */
const PLACES = [
  /:\/\/[^\s:/@"'<>]{0,200}:([^\s/"'<>]{1,500})@/dg,
  /:\/\/((?=[\w-]{0,200}\d)[\w-]{20,200})@/dg,
  /\bjdbc:oracle:\w{1,9}:\w{1,100}\/([^\s@]{1,200})@/dg,
  /[?&](?:key|sig|signature)=((?=[\w%+/=-]{0,200}\d)[\w%+/=-]{16,})/dgi,
  /<(?:\w{0,40}password|secret|token|api_?key)>([^<\n]{1,500})<\//dgi,
  /\bbearer +((?=[\w.~+/-]{0,200}\d)[\w.~+/=-]{8,}|[\w.~+/=-]{20,})/dgi,
  /\bauthorization(?:\\?["'])?[:=] {0,9}(?:\\?["'])?(?:bearer|basic|token) +([^\s"'\x60\\]+)/dgi,
  /\b(?:set-)?cookie: {0,9}([\w.-]{1,100}=[^\n"'\\]+)/dgi,
  / (?:-u|--user)(?<=\bcurl\b[^|;]{0,500})[ =]?["']?[^\s:]{0,100}:([^\s"'\\]+)/dg,
  / -p(?<=\b(?:mysql\w{0,9}|mariadb|sshpass|docker login)\b[^\n|;&]{0,200})(?:(?<=(?:sshpass|docker login)\b.{0,200}) )?["']?([^\s"'\\]+)/dg,
  / -a(?<=\bredis-cli\b[^\n|;&]{0,200}) ["']?([^\s"'\\]+)/dg,
  // A key that was cut short is still most of a key.
  /-----BEGIN [A-Z ]{0,20}PRIVATE KEY(?: BLOCK)?-----(?:(?:\s|\\[rn]){1,40}(?:[\w+/=]{16,}|[\w+/]{1,15}={0,2}(?=(?:\s|\\[rn]){1,40}-----END)|[\w-]{1,20}: [\w,-]{1,80})|[\w+/=]{16,}){1,400}(?:(?:\s|\\[rn]){0,40}-----END [A-Z ]{1,40}-----)?/dg,
];
/** Each credential that is known by its name or its place has one of these in it or before it, and most texts have none. */
const HINT = /key|token|secret|pass|pwd|auth|credential|_pat|bearer|cookie|:\/\/| --?[upa]|jdbc|[?&]sig/i;
const SHAPED = new RegExp(`(?<![\\w-])(?:${TOKEN_SHAPES})`, "dg");
/** Says where a credential is kept, or that one is left out, and is none itself. */
const STAND_IN = /^(?:\$[{(]|\$[A-Z_][A-Z_\d]*$|\$[a-z_]+$|\{\{|%\w+%$|<[^<>]*>?$|\[masked|\[redacted|\*+$|\.{3}$|…$)/;
const NAMES_NO_VALUE =
  /^(?:str(?:ing)?|bytes|any|none|null|nil|true|false|required|optional|pass\w*|\w*(?:key|token))$/i;
/** What follows such a name in a program or a sentence: `token = next()`, `password: string`, "the password: it". */
const CODE_OR_WORD = /^(?:[A-Za-z_$][A-Za-z_$.?!]*(?:[([<].*)?|\d{1,3}|\W*|[[{(].*)[,.:)\]}]*$/;

/**
 * The text with each credential replaced by `MASK`: vendors' tokens, private keys, the values of names such as
 * `NPM_TOKEN`, bearer headers, passwords in URLs, and payment cards' numbers. Masking twice changes nothing more.
 * Two texts that differ in a credential alone come out the same, so take a digest that must tell them apart first.
 */
export function maskCredentials(text: string): string {
  const hinted = HINT.test(text) ? [...namedValues(text), ...PLACES.flatMap((place) => placedValues(place, text))] : [];
  const words = longWordsIn(text);
  const shaped = words.join(" ").search(SHAPED) >= 0 ? placedValues(SHAPED, text) : [];
  const ranges = hinted.concat(shaped, vendorTokens(text, words), cardNumbers(text)).sort(([a], [b]) => a - b);
  let masked = "";
  let done = 0;
  for (const [start, end] of ranges) {
    if (start >= done) masked += text.slice(done, start) + MASK;
    done = Math.max(done, end);
  }
  return masked + text.slice(done);
}

/** No token that is known by its shape is shorter, or has a space in it. */
const SHORTEST_TOKEN = 15;

/** The words that could hold such a token. In prose and code this looks at few of the characters. */
function longWordsIn(text: string): string[] {
  const words: string[] = [];
  const isInWord = (at: number): boolean => at >= 0 && at < text.length && text.charCodeAt(at) > 32;
  for (let end = SHORTEST_TOKEN; end <= text.length; end += SHORTEST_TOKEN) {
    let start = end;
    while (isInWord(start - 1)) start--;
    if (end - start < SHORTEST_TOKEN) end = start;
    else {
      while (isInWord(end)) end++;
      words.push(text.slice(start, end++));
    }
  }
  return words;
}

/** Short texts that held no credential. Names and values such as `valid` repeat in every item. */
const knownClean = new Set<string>();
const CLEAN = { longest: 32, most: 4096 };

function maskNamed(name: string, text: string): string {
  if (HINT.test(name) && isValueOf(name, text, true)) return MASK;
  if (knownClean.has(text)) return text;
  const masked = maskCredentials(text);
  if (knownClean.size === CLEAN.most) knownClean.clear();
  if (masked === text && text.length <= CLEAN.longest) knownClean.add(text);
  return masked;
}

/** Deeper than anything that can be stored, which bounds the recursion. */
const DEEPEST = 500;

/**
 * The same for every text in plain data but those that are `isKept`, and for the whole of a field such as `password`.
 * What holds no credential is returned as it is, and so is an instance of a class.
 */
export function maskCredentialsIn<Value>(root: Value, isKept?: (text: string) => boolean): Value {
  const parents: unknown[] = [];
  function maskText(name: string, text: string): string {
    const masked = maskNamed(name, text);
    return masked === text || isKept?.(text) ? text : masked;
  }
  function mask(name: string, value: unknown): unknown {
    if (typeof value === "string") return maskText(name, value);
    if (typeof value === "number" && value > 1e13 && cardNumbers(String(value)).length > 0) return MASK;
    if (typeof value !== "object" || value === null) return value;
    const isList = Array.isArray(value);
    if (!isList && ![null, Object.prototype].includes(Object.getPrototypeOf(value))) return value;
    if (parents.length > DEEPEST || parents.includes(value)) return MASK;
    parents.push(value);
    const before = isList ? value : Object.values(value);
    const keys = isList ? [] : Object.keys(value);
    // In a command's words, a flag names the word that follows it.
    const nameAt = (at: number): string =>
      isList
        ? (flagIn(before[at - 1], before[at]) ?? name)
        : keys[at] === "value"
          ? String(Object(value).name)
          : keys[at];
    const after = before.map((field, at) => mask(nameAt(at), field));
    parents.pop();
    if (after.every((field, at) => Object.is(field, before[at])) && keys.every((key) => maskText("", key) === key))
      return value;
    return isList ? after : withoutCutWord(Object.fromEntries(keys.map((key, at) => [maskText("", key), after[at]])));
  }
  return mask("", root) as Value;
}

function flagIn(word: unknown, next: unknown): string | undefined {
  const isFlag = typeof word === "string" && /^--(?!no-)[\w-]+$/.test(word);
  return isFlag && typeof next === "string" && !next.startsWith("-") ? word : undefined;
}

/** The title of what held a credential may have been cut in the middle of it, where it is no longer recognised. */
function withoutCutWord(fields: Record<string, unknown>): object {
  const { title } = fields;
  return typeof title === "string" && title.length < 200
    ? { ...fields, title: title.replace(/[\w+/=.@:-]+…$/, "…") }
    : fields;
}

/** `isLiteral` says that the value is data for certain, and neither code nor the next word of a sentence. */
function isValueOf(name: string, value: string, isLiteral: boolean): boolean {
  if (value === "" || STAND_IN.test(value)) return false;
  // In a payment's result, an authorization may be "approved".
  if (/authorization$/i.test(name) && /^[A-Za-z][a-z]*$/.test(value)) return false;
  if (!isCredentialName(name)) return mayBeCredential(name, value);
  return isLiteral || !CODE_OR_WORD.test(value.slice(0, 200));
}

function* namedValues(text: string): Generator<Range> {
  let done = 0;
  for (const { 0: lead, index: at, groups = {} } of matchesOf(NAMED, text)) {
    const [name, sign] = [groups.name.replace(" ", "_"), groups.sign];
    const index = at + lead.length - (name + groups.quote + sign).length;
    if (index < done) continue;
    const isFlag = name.startsWith("--");
    if ((sign === " " && !isFlag) || name.startsWith("--no-")) continue;
    VALUE_HERE.lastIndex = at + lead.length;
    const found = VALUE_HERE.exec(text);
    const range = found?.indices?.slice(1).find(Boolean);
    if (!found || !range || (sign === " " && text[range[0]] === "-")) continue;
    const isBare = found.groups?.bare !== undefined;
    const value = text.slice(...range);
    const isLiteral = !isBare || isFlag || isSetting(text, index, name, sign, range);
    const kept = isBare ? value.replace(/[,.)\]}]{1,9}$/, "") : value;
    if (!isValueOf(name, kept, isLiteral)) continue;
    REST_OF_WORD.lastIndex = range[1];
    done = range[0] + kept.length + (isBare ? (REST_OF_WORD.exec(text)?.[0].length ?? 0) : 0);
    yield [range[0], done];
  }
}

/** Whether a bare word stands as in a shell, a connection string or YAML, where it is a value whatever it looks like. */
function isSetting(text: string, start: number, name: string, sign: string, [from, to]: Range): boolean {
  const isWord = /^[A-Za-z]+$/.test(text.slice(from, to)) && !NAMES_NO_VALUE.test(text.slice(from, to));
  if (sign === "=") return isWord || !/[a-z]/.test(name);
  const isAlone = /(?:^|\n|\\n)[ \t-]*$/.test(text.slice(Math.max(0, start - 40), start));
  return isWord && sign.startsWith(":") && isAlone && /^(?:$|[\r\n]|\\[rn])/.test(text.slice(to, to + 2));
}

function placedValues(pattern: RegExp, text: string): Range[] {
  const ranges = matchesOf(pattern, text).map(({ indices }) => (indices?.[1] ?? indices?.[0]) as Range);
  return ranges.filter((range) => !STAND_IN.test(text.slice(...range)));
}
