// Makes the declarations in `dist` just what a user's compiler reads, with no need of the packages that are bundled.
import { copyFileSync, mkdirSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { isBuiltin } from "node:module";
import { dirname, join, relative } from "node:path/posix";

const SPECIFIER = /(?<=^(?:import|export) [^"]*?from "|import\(")[^"]+/gm;
const COPIES = "dist/types";

const declarationOf = (path) => path.replace(/\.m?js$|(\.d)?\.ts$/, ".d.ts");
const packageOf = (specifier) => /^(?:@[^/]+\/)?[^/]+/.exec(specifier)[0];

/** Keeps the declarations that these lead to, and copies in those of any package that is not `installed` beside ours. */
export function completeDeclarations(entries, installed) {
  const reached = new Set(entries.map((path) => join(path)));
  for (const file of reached) {
    if (file.startsWith(COPIES)) {
      mkdirSync(dirname(file), { recursive: true });
      copyFileSync(file.replace(COPIES, "node_modules"), file);
    }
    const text = readFileSync(file, "utf8").replace(SPECIFIER, (specifier) => {
      if (specifier.startsWith(".")) reached.add(declarationOf(join(dirname(file), specifier)));
      if (specifier.startsWith(".") || isBuiltin(specifier) || installed.includes(packageOf(specifier)))
        return specifier;
      const copy = declarationOf(join(COPIES, import.meta.resolve(specifier).split("/node_modules/").at(-1)));
      reached.add(copy);
      return `./${relative(dirname(file), copy)}`.replace(/\.d\.ts$/, ".js");
    });
    writeFileSync(file, text);
  }
  for (const name of readdirSync("dist", { recursive: true })) {
    const file = join("dist", name.replaceAll("\\", "/"));
    if (file.endsWith(".d.ts") && !reached.has(file)) rmSync(file);
  }
}
