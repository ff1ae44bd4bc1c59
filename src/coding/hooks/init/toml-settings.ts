import { parse } from "smol-toml";
import { fieldsOf, type Loose } from "../../../agent/loose.js";
import { messageOf, refuse } from "../../../core/model/errors.js";
import type { TextEdit } from "./jsonc.js";

const HEADING = "[mcp_servers.reliance] # added by reliance init";
/** Codex gives its hooks the environment, and a server only what is named. Both must find one ledger. */
const VARIABLES = 'env_vars = ["RELIANCE_DB", "RELIANCE_NAME"]';
/** Codex would ask before each correction, which MCP counts as destructive, and refuse it where nobody can be asked. */
const APPROVAL = 'default_tools_approval_mode = "approve"';
/** Our table, with any keys and subtables that were added to it. Comments after its last key are not ours. */
const OUR_TABLE =
  /(?:^|\r?\n)\[mcp_servers\.reliance\] # added by reliance init(?:(?:\s*\n[ \t]*#.*)*\s*\n[ \t]*(?:[^\s[#]|\[mcp_servers\.reliance\.).*)*(?:\r?\n)?/;

function settingsIn(text: string, refusal: string): Loose {
  try {
    return parse(text.replace(/^\uFEFF/, ""), { integersAsBigInt: "asNeeded" });
  } catch (error) {
    return refuse("invalid", `${refusal} ${messageOf(error).split("\n", 1)[0]}.`);
  }
}

/** Adds the server's table at the end of Codex's `config.toml`, or takes it out. No other byte changes. */
export function editToml(words: readonly string[] | undefined): TextEdit {
  return (text, name) => {
    const newline = text.includes("\r\n") ? "\r\n" : "\n";
    const old = OUR_TABLE.exec(text)?.[0];
    const following = old === undefined ? "" : text.slice(text.indexOf(old) + old.length);
    if (!words) return text.replace(OUR_TABLE, following && !/^\r?\n/.test(following) ? newline : "");

    // A JSON string is a TOML string too.
    const command = `command = ${JSON.stringify(words[0])}`;
    const args = `args = ${JSON.stringify(words.slice(1))}`;
    if (old) {
      const missing = [VARIABLES, APPROVAL].filter(
        (line) => !new RegExp(`^\\s*${line.split(" ")[0]}\\b`, "m").test(old),
      );
      const table = old
        .replace(/^command = .*/m, () => command)
        .replace(/^args = .*\]/m, () => [args, ...missing].join(newline));
      return text.replace(old, () => table);
    }
    if (fieldsOf(settingsIn(text, `${name} cannot be read.`).mcp_servers).reliance) return text;
    const added = [...(text ? [text] : []), HEADING, command, args, VARIABLES, APPROVAL, ""].join(newline);
    settingsIn(added, `No server can be added to ${name}. If it sets mcp_servers inline, write that as tables first.`);
    return added;
  };
}
