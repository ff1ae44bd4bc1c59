// Scripted judges. They go by the prompt alone, as a model does.
import { vi } from "vitest";

/** The lines of a prompt's record whose labels have this letter. */
export const linesIn = (prompt, letter) =>
  Array.from(prompt.matchAll(new RegExp(`^(${letter}\\d+)\\b(.*)$`, "gm")), ([, label, text]) => ({ label, text }));

const labelOf = (prompt, letter, words) => linesIn(prompt, letter).find(({ text }) => text.includes(words))?.label;

export const isOnMessage = ({ schema }) => "corrections" in schema.properties;

/**
 * `changes` are `[was, now]`, found when a new message or result has `now`. `rules` are `[words, does, old]`. `affected`
 * and `doubted` match the lines of work and of results.
 */
export function judgeOf({ changes = [], rules = [], affected = /$^/, doubted = /$^/, undone = /$^/ } = {}) {
  return vi.fn(({ prompt, schema }) => {
    const found = (letter) => changes.filter(([, now]) => labelOf(prompt, letter, now));
    const placed = (letter) => found(letter).filter(([was]) => labelOf(prompt, "L", was));
    const isCut = prompt.includes("is left out.)");
    const lookBack = (letter) => (isCut && placed(letter).length < found(letter).length ? [`${letter}1`] : []);
    const answers = {
      corrections: () => ({
        corrections: placed("S").map(([was, now]) => ({ line: labelOf(prompt, "L", was), was, now })),
        rules: rules.flatMap(([words, does = "adds", old]) => {
          const [sentence, rule = ""] = [labelOf(prompt, "S", words), old && labelOf(prompt, "R", old)];
          const isFound = sentence && (!old || rule);
          return isFound ? { sentences: [sentence], does, rule, lasts: "session", reachesBack: true } : [];
        }),
        lookBack: lookBack("S"),
      }),
      doubts: () => ({
        doubts: linesIn(prompt, "N").flatMap(({ label, text }) =>
          doubted.test(text) ? { result: label, reason: "It says so." } : [],
        ),
        contradictions: placed("N").map(([was, now]) => ({
          result: labelOf(prompt, "N", now),
          line: labelOf(prompt, "L", was),
          was,
          now,
        })),
        lookBack: lookBack("N"),
      }),
      affected: () => ({
        affected: linesIn(prompt, "W").flatMap(({ label, text }) =>
          affected.test(text) ? { work: label, change: "C1", through: "", reason: "It goes by the old state." } : [],
        ),
      }),
      undone: () => ({ undone: undone.exec(prompt.split("\nlater ")[1])?.slice(0, 1) ?? [] }),
    };
    return answers[Object.keys(answers).find((list) => list in schema.properties)]();
  });
}
