import { refuse } from "../../../model/errors.js";
import type { Edit } from "./json-settings.js";

const HEADING = "[mcp_servers.reliance] # added by reliance init";
/** Our table, with any keys and subtables that were added to it. Comments after its last key are not ours. */
const OURS =
  /(?:^|\r?\n)\[mcp_servers\.reliance\] # added by reliance init(?:(?:\s*\n[ \t]*#.*)*\s*\n[ \t]*(?:[^\s[#]|\[mcp_servers\.reliance\.).*)*(?:\r?\n)?/;
const THEIRS = /^\s*(?:\[\s*)?(?:mcp_servers\s*\.\s*)?["']?reliance["']?\s*[\].=]/m;

/** Adds the server's table at the end of Codex's `config.toml`, or takes it out. No other byte changes. */
export function editToml(words: readonly string[] | undefined): Edit {
  return (text, name) => {
    const newline = text.includes("\r\n") ? "\r\n" : "\n";
    const old = OURS.exec(text)?.[0];
    const following = old === undefined ? "" : text.slice(text.indexOf(old) + old.length);
    if (!words) return text.replace(OURS, following && !/^\r?\n/.test(following) ? newline : "");

    // A JSON string is a TOML string too.
    const command = `command = ${JSON.stringify(words[0])}`;
    const args = `args = ${JSON.stringify(words.slice(1))}`;
    if (old) {
      return text.replace(old, () => old.replace(/^command = .*/m, () => command).replace(/^args = .*\]/m, () => args));
    }
    if (THEIRS.test(text)) return text;
    if (/^\s*mcp_servers\s*=/m.test(text)) {
      refuse("invalid", `${name} sets mcp_servers inline, so no server can be added. Write it as tables first.`);
    }
    return [...(text ? [text] : []), HEADING, command, args, ""].join(newline);
  };
}
