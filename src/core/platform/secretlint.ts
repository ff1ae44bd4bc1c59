import { rules } from "@secretlint/secretlint-rule-preset-recommend";

export type Range = readonly [start: number, end: number];

/**
 * Rules that read files, that take a whole URL for its password, that report the wrong range for a key, or that let a
 * comment in the text turn the others off. `credentials.ts` finds what they would.
 */
const LEFT_OUT = /-(gcp|basicauth|database-connection-string|aws|privatekey|filter-comments)$/;
/** No vendor's token is without such a run, and most texts are. */
const LONG_RUN = /(?<![\w+/=.-])[\w+/=.-]{24}/;
/** The rules are not ours, so each sees a bounded piece, and none can take more than linear time over the whole. */
const PIECE = 16_384;
const OVERLAP = 2048;

let reported: Range[] = [];
let scanners: ((source: never) => unknown)[] | undefined;

/** secretlint's runner is asynchronous and its rules are not, so they are given the little of a context that they use. */
function createScanners(): ((source: never) => unknown)[] {
  const context = { createTranslator: () => () => "", report: ({ range }: { range: Range }) => reported.push(range) };
  return rules.flatMap((rule) => (LEFT_OUT.test(rule.meta.id) ? [] : (rule.create(context as never, {}).file ?? [])));
}

function scanned(text: string): Range[] {
  const ranges: Range[] = [];
  for (let offset = 0; offset < text.length; offset += PIECE) {
    const content = text.slice(offset, offset + PIECE + OVERLAP);
    reported = [];
    scanners ??= createScanners();
    for (const scan of scanners) scan({ content, filePath: "text" } as never);
    for (const [start, end] of reported) ranges.push([offset + start, offset + end]);
  }
  return ranges;
}

/** Where secretlint's recommended rules find a token. Most texts have none, which a scan of their `longWords` shows. */
export function vendorTokens(text: string, longWords: readonly string[]): Range[] {
  return scanned(longWords.filter((word) => LONG_RUN.test(word)).join("\n")).length > 0 ? scanned(text) : [];
}
