import { excerpt } from "../../agent/text/excerpt.js";
import type { Summary } from "../../coding/project/summary.js";
import { safe } from "../../core/platform/terminal.js";

const LONGEST_TEXT = 600;

const flat = (text: string): string => safe(excerpt(text, LONGEST_TEXT).replace(/\s+/g, " ").trim());

/** Someone's words, which must not become a link, a tag, a mention or a heading. An underscore inside a word is plain. */
function plain(text: string): string {
  return flat(text)
    .replace(/[\\`*[\]<>|~&]|^[#+-]|(?<![\p{L}\p{N}])_|_(?![\p{L}\p{N}])/gu, "\\$&")
    .replace(/(?<!\w)@(?=\w)/g, "@&#8203;");
}

function code(text: string): string {
  const fence = "`".repeat(1 + Math.max(0, ...(flat(text).match(/`+/g) ?? []).map(({ length }) => length)));
  return text.includes("`") ? `${fence} ${flat(text)} ${fence}` : `${fence}${flat(text)}${fence}`;
}

function ruleLine({ was, now }: Summary["rules"][number]): string {
  if (now === undefined) return `- Dropped: ${plain(was ?? "")}`;
  return was === undefined ? `- Added: ${plain(now)}` : `- Changed: ${plain(now)}\n  - Was: ${plain(was)}`;
}

export function markdownOf({ rules, decisions, files, inDoubt, privateInDoubt }: Summary): string {
  const sections = {
    "Rules changed": rules.map(ruleLine),
    Decisions: decisions.flatMap(({ text, reasons, isReopened }) => [
      `- ${plain(text)}${isReopened ? " **(its grounds have changed since)**" : ""}`,
      ...reasons.map((reason) => `  - Because: ${plain(reason)}`),
    ]),
    "Files not looked at again": files.flatMap(({ rule, text = "", reopened, review }) => [
      `- Since a change to ${rule === undefined ? "a private rule" : `${code(rule)}: ${plain(text)}`}`,
      ...reopened.map((name) => `  - ${code(name)} (relied on it)`),
      ...review.map((name) => `  - ${code(name)}`),
    ]),
    "Effects in doubt": [
      ...inDoubt.map(({ title }) => `- ${code(title)} may or may not have happened.`),
      ...(privateInDoubt > 0 ? [`- ${privateInDoubt} in private chats or runs, which \`reliance status\` lists.`] : []),
    ],
  };
  const parts = Object.entries(sections).map(
    ([heading, lines]) => `### ${heading}\n\n${lines.join("\n") || "None."}\n`,
  );
  return parts.join("\n");
}
