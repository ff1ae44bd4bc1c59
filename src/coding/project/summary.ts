import { fieldsOf } from "../../agent/loose.js";
import { isSeen, isValue } from "../../agent/names.js";
import { refuse } from "../../core/model/errors.js";
import { isWithdrawn, type Wording } from "../../core/model/item.js";
import { quote } from "../../core/model/wording.js";
import { readGit } from "../../core/platform/git.js";
import type { Item, Ledger } from "../../index.js";
import { type Folder, scopeOf } from "../folder.js";
import { fileOf, isHosted } from "../names.js";
import { rulesInText } from "./rule-text.js";
import { fileSeen } from "./seen.js";
import { WrittenFiles, workNamed } from "./written.js";

/** What a reviewer should know of the work on a branch. It holds no prompts, and nothing from a private rule file. */
export interface Summary {
  /** A rule that was added has no `was`, and one that was dropped no `now`. */
  readonly rules: readonly { id: string; was?: string; now?: string }[];
  readonly decisions: readonly { id: string; text: string; reasons: string[]; isReopened: boolean }[];
  /** By changed rule, the files that nobody has looked at again. A private rule is not named. */
  readonly files: readonly { rule?: string; text?: string; reopened: string[]; review: string[] }[];
  readonly inDoubt: readonly { id: string; title: string }[];
  /** How many more are in doubt, in chats and runs whose content is not for reviewers. */
  readonly privateInDoubt: number;
}

type IsShown = (item: Item, wording?: Wording) => boolean;

interface Base {
  readonly timeMs: number;
  /** What the rule files said then. A ledger that began later takes those for new. */
  readonly rules: ReadonlySet<string>;
}

async function baseAt(ref: string, { root }: Folder, files: readonly string[]): Promise<Base> {
  const commit = (await readGit(root, ["merge-base", "--end-of-options", ref, "HEAD"]))?.trim();
  if (!commit) refuse("invalid", `Git knows no commit ${quote(ref)} that this branch has a history in common with.`);
  const seconds = Number(await readGit(root, ["log", "-1", "--no-show-signature", "--format=%ct", commit]));
  const texts = await Promise.all(files.map((file) => readGit(root, ["cat-file", "blob", `${commit}:./${file}`])));
  return {
    timeMs: seconds * 1000,
    rules: new Set(texts.flatMap((text) => rulesInText(text?.replace(/^\uFEFF/, "") ?? ""))),
  };
}

/** The files that a wording of a rule may have been read from. A heard rule's source is a message. */
function filesOf(ledger: Ledger, { probe }: Item, { provenance: { source } }: Wording): string[] {
  return [...(source && !ledger.get(source) ? [source] : []), ...(probe?.type === "file" ? [probe.path] : [])];
}

/** Of these files, those that a pull request's readers were never meant to see. */
async function privateAmong(files: readonly string[], { root }: Folder): Promise<Set<string>> {
  const own = files.filter((file) => /^(?:~|\/|\.\.\/)|(?:^|\/)CLAUDE\.local\.md$/.test(file));
  const asked = files.filter((file) => !own.includes(file));
  // One by one, since git gives up on all of them over a path that it does not like.
  const ignored = await Promise.all(asked.map((file) => readGit(root, ["check-ignore", "--", file])));
  return new Set([...own, ...asked.filter((_, at) => ignored[at] !== undefined)]);
}

function changeTo(ledger: Ledger, rule: Item, base: Base, isShown: IsShown): Summary["rules"] {
  const isEarlier = ({ time }: { time: string }): boolean => Date.parse(time) < base.timeMs;
  // What was said for one session is no rule of the branch.
  if (!isShown(rule) || rule.scope.session || (rule.retraction && isEarlier(rule.retraction))) return [];
  const versions = ledger.versions(rule.id).filter((each) => isShown(rule, each));
  const committed = versions.findLast(({ text }) => base.rules.has(text));
  // A rule that came and was then changed is shown with both wordings, since work was done under the first.
  const first = versions.length > 1 && !isWithdrawn(rule.status) ? versions[0] : undefined;
  const was = (committed ?? versions.findLast(({ provenance }) => isEarlier(provenance)) ?? first)?.text;
  const now = isWithdrawn(rule.status) ? undefined : rule.text;
  // Dropping a rule that was only heard says that it never was one.
  if (now === undefined) return rule.heard ? [] : [{ id: rule.id, was: was ?? rule.text }];
  return was === now ? [] : [{ id: rule.id, was, now }];
}

const isSpeech = ({ id, data }: Item): boolean =>
  id.startsWith("prompt:") || isValue(id) || fieldsOf(data).speaker !== undefined;

function reasonsFor(ledger: Ledger, { provenance, supports }: Item, isShown: IsShown): string[] {
  const grounds = supports.flat().flatMap(({ id }) => {
    const item = ledger.get(id) as Item;
    if (isSpeech(item) || !isShown(item)) return [];
    return fileOf(item) ?? (isHosted(id) ? workNamed(ledger, [id]) : item.text || item.title);
  });
  return [...new Set([...(provenance.reason ? [provenance.reason] : []), ...grounds])];
}

/** The work in a folder since its branch left `ref`. Open files and doubts are listed however old they are. */
export async function summaryOf(ledger: Ledger, folder: Folder, ref?: string): Promise<Summary> {
  const scope = scopeOf(folder);
  const rules = ledger.items({ kind: "instruction" });
  const files = [
    ...new Set(rules.flatMap((rule) => ledger.versions(rule.id).flatMap((each) => filesOf(ledger, rule, each)))),
  ];
  const hidden = await privateAmong(files, folder);
  const isShown: IsShown = (item, wording = item) =>
    ledger.isFor(item.id) &&
    !item.scope.user &&
    !item.redacted &&
    !filesOf(ledger, item, wording).some((file) => hidden.has(file));
  const base = ref === undefined ? { timeMs: 0, rules: new Set<string>() } : await baseAt(ref, folder, files);
  const decisions = ledger
    .items({ kind: "decision", scope })
    .filter((item) => isShown(item) && !isWithdrawn(item.status) && fieldsOf(item.data).tool === undefined)
    .filter(({ provenance }) => Date.parse(provenance.time) >= base.timeMs);
  const status = ledger.status();
  const inDoubt = status.inDoubt.map((id) => ledger.get(id) as Item);
  const sharedInDoubt = inDoubt.filter(({ id, scope }) => ledger.isFor(id) && !scope.user);
  return {
    rules: ledger.items({ kind: "instruction", scope }).flatMap((rule) => changeTo(ledger, rule, base, isShown)),
    decisions: decisions.map((item) => ({
      id: item.id,
      text: item.text || item.title,
      reasons: reasonsFor(ledger, item, isShown),
      isReopened: item.status === "reopened",
    })),
    files: new WrittenFiles(ledger, folder).waiting(status).map(({ rule, reopened, review }) => ({
      ...(isShown(rule) && {
        rule: isSeen(rule.id) ? fileSeen(rule) : rule.id,
        text: isSeen(rule.id) ? "the work was done from it" : rule.text,
      }),
      reopened,
      review,
    })),
    inDoubt: sharedInDoubt.map(({ id, title }) => ({ id, title })),
    privateInDoubt: inDoubt.length - sharedInDoubt.length,
  };
}
