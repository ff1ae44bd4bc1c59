import { firstFew } from "../../core/model/wording.js";
import type { Folder } from "../folder.js";
import { nameOf } from "../project/enforcement.js";
import { prohibitionsOf } from "../project/lifting.js";
import type { Prohibitions } from "../project/prohibitions.js";

/** What the hooks will check for these rules, as a sentence to add to a line for the person. */
export function understoodIn(rules: readonly string[], folder: Folder): string {
  return checksOf(rules.map((rule) => prohibitionsOf(rule, folder)));
}

export function checksOf(read: readonly Prohibitions[]): string {
  const [paths, exceptions] = [read.flatMap(({ paths }) => paths), read.flatMap(({ exceptions }) => exceptions)];
  const commands = read.flatMap(({ commands }) => commands.map(nameOf));
  const checks = [
    paths.length > 0 &&
      `changes ${firstFew(paths, 10)}${exceptions.length > 0 ? ` (but for ${firstFew(exceptions)})` : ""}`,
    commands.length > 0 && `runs ${firstFew(commands, 10)}`,
  ].filter(Boolean);
  if (checks.length > 0) return ` You will be asked before the agent ${checks.join(" or ")}.`;
  const isUnread = read.length === 1 && read[0].isUnread;
  return isUnread ? " No hook checks it. For that, write: Never change `PATH`, or: Never run `COMMAND`." : "";
}
