// Which of the files under a change to look at first, and of which it can be said that they relied on it.
import { basename, join } from "node:path";
import { asWritten, tellingWords } from "../../agent/text/wording.js";
import { sharedTopics, topicsOf } from "../../agent/text/words.js";
import type { Folder } from "../folder.js";
import { textOfFile } from "./tree.js";

/** The rest are listed all the same, after these. */
const MOST_READ = 500;
const LARGEST_READ = 2 ** 17;
/** Among more words than this, some turns up in any file by chance. */
const MOST_LOST = 3;

/** The words that a change took away, where they are few enough to be what it was about. */
function lostWords(was: string, now: string): string[] {
  const lost = new Set(tellingWords(was).filter((word) => !now.toLowerCase().includes(word)));
  return lost.size <= MOST_LOST ? [...lost].filter((word) => word.length > 1) : [];
}

/** Parts the files that still hold what a wording has lost from the others, and puts those first that are most about it. */
export function byLikelihood({ root }: Folder, names: readonly string[], was: string, now: string) {
  const [lost, topics] = [lostWords(was, now), topicsOf(was)];
  const files = names.map((name, at) => {
    const text = (at < MOST_READ && textOfFile(join(root, name), LARGEST_READ)) || "";
    const own = topicsOf(`${name} ${text}`);
    const score =
      (sharedTopics(topics, own).length + 2 * sharedTopics(topics, topicsOf(basename(name))).length) /
      Math.sqrt(own.size + 20);
    return { name, score, hasRelied: lost.some((word) => asWritten(word, text)) };
  });
  files.sort((a, b) => b.score - a.score);
  const [reopened, review] = [true, false].map((side) =>
    files.flatMap(({ name, hasRelied }) => (hasRelied === side ? name : [])),
  );
  return { reopened, review };
}
