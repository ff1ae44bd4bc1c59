// One user's words may outdate what they said in another chat. Each chat that has the old words gets the change as its own.
import type { Session } from "../session.js";
import { asWritten } from "../text/wording.js";
import { type Line, linesElsewhere } from "./dialogue.js";
import type { ChangeFinding, Finder } from "./finding.js";
import { bare, latestTyped } from "./quotation.js";
import { wholeOf } from "./values.js";

interface ChatLines {
  readonly session: Session;
  readonly lines: readonly Line[];
}

/** Shorter words, such as "2", stand in any chat by chance. */
const SHORTEST_SHARED = 4;

/** The change for each chat that it reaches. The one that the finder meant comes first. */
export function byChat(
  finding: ChangeFinding,
  finder: Finder,
  here: ChatLines,
  others: readonly Session[],
): (ChatLines & { finding: ChangeFinding })[] {
  const { was, wasIn } = finding;
  const nowIn = finding.nowIn ?? latestTyped(finding.now, here.lines, finder).line;
  const sourceIn = ({ lines }: ChatLines): Line | undefined =>
    lines.find((line) => line.id === (wasIn?.id ?? was)) ??
    lines.find((line) => was !== "" && line.order < nowIn.order && asWritten(bare(was), wholeOf(line)));
  const elsewhere = others
    .toReversed()
    .map((session): ChatLines => ({ session, lines: [...linesElsewhere([session]), nowIn] }));
  const holding = [here, ...elsewhere].filter(sourceIn);
  const meant = wasIn ? holding.find(({ lines }) => lines.some(({ id }) => id === wasIn.id)) : holding[0];
  if (!meant) return [{ ...here, finding }];
  // Whether the words mean the same in the rest, only a judge can say. So their work is listed, and none is reopened.
  const isShared = (finder === "judge" || meant !== here) && was.length >= SHORTEST_SHARED;
  const rest = isShared ? holding.filter((chat) => chat !== meant) : [];
  return [
    {
      ...meant,
      finding: { ...finding, wasIn: wasIn && sourceIn(meant), work: wasIn || rest.length === 0 ? finding.work : [] },
    },
    ...rest.map((chat) => ({ ...chat, finding: { ...finding, wasIn: sourceIn(chat), work: [] } })),
  ];
}
