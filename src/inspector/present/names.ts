import type { Item } from "../../index.js";
import { clip } from "./text.js";

type Named = Pick<Item, "id" | "kind" | "title" | "text" | "data" | "input">;

/** Who can speak in a recorded run: the label beside their words, and the heading above them. */
export const SPEAKERS = {
  user: { label: "User", heading: "The user said" },
  agent: { label: "Agent", heading: "The agent said" },
  host: { label: "Host", heading: "The host said" },
  summary: { label: "Summary", heading: "A summary" },
  delegator: { label: "Task", heading: "A delegated task" },
};

/** The part that an item played in a recorded run. */
export type Role = keyof typeof SPEAKERS | "call" | "result";

export const isSpeaker = (role: unknown): role is keyof typeof SPEAKERS =>
  typeof role === "string" && Object.hasOwn(SPEAKERS, role);

const GENERATED = /^r-[0-9a-f]{6}$|[-:/](?:[0-9a-f]{12,}|(?=\d*[a-f])(?=[a-f]*\d)[0-9a-f]{8,})(?:$|[-:/])/;
const LONGEST_NAME = 100;

export function roleOf({ id, kind, data }: Pick<Item, "id" | "kind" | "data">): Role | undefined {
  const { speaker, tool } = Object(data);
  if (isSpeaker(speaker) && (kind === "observation" || kind === "artifact")) return speaker;
  if (kind === "observation" && id.startsWith("prompt:")) return "user";
  if (typeof tool !== "string" || !(GENERATED.test(id) || /^(?:call|edit):/.test(id))) return undefined;
  return kind === "observation" ? "result" : "call";
}

/** A call that was recorded with no title has only its arguments as JSON for a text. */
function callName({ data, input = Object(data).input }: Named): string {
  const values = typeof input === "object" ? Object.values(input ?? {}) : [input];
  const plain = values.filter((value) => typeof value === "string" || typeof value === "number").slice(0, 3);
  return [Object(data).tool, plain.map((value) => clip(String(value), 300)).join(", ")].filter(Boolean).join(": ");
}

/** The folders that a command or a path begins with would fill a short line, and hide what it does. */
export function withoutFolders(name: string): string {
  return name.replace(/^cd \S+ && (?=\S)/, "").replace(/(?<=^|[\s'"])(?:\/[^/\s"]+){2,}(?=(?:\/[^/\s"]+){2})/g, "…");
}

/** Whether an item's title is more than its id, or the start of its text. */
export function hasOwnTitle({ id, title, text }: Pick<Item, "id" | "title" | "text">): boolean {
  return title !== id && !text.trimStart().startsWith(title.replace(/…$/, ""));
}

/** What to call an item before a person: the id that someone chose for it, or else its title. */
export function displayName(item: Named): string {
  const { id, title, text, data } = item;
  const role = roleOf(item);
  if (hasOwnTitle(item)) return role === "call" ? withoutFolders(title) : title;
  if (role === "result") return `Result of ${clip(Object(data).tool, LONGEST_NAME)}`;
  if (role === "call" && text.startsWith(`${Object(data).tool} {`)) {
    return clip(withoutFolders(callName(item).replace(/\s+/g, " ")), LONGEST_NAME);
  }
  return role || GENERATED.test(id) ? title : id;
}
