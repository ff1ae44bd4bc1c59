import { readFileSync } from "node:fs";
import type { Debugger } from "node:inspector";
import { basename, isAbsolute } from "node:path";
import { pathToFileURL } from "node:url";
import type { LoadedScript, V8Inspector } from "./inspector.js";

/** The origin of what is built into the runtime. */
export const NATIVE = "node:";

/** Where some code in a bundle came from. Only a source map tells the line. */
type FileAt = (place: Debugger.Location) => { file: string; line?: number };

/** The package that some code came from. In a minified bundle, `source` stands in for the name that it has lost. */
export interface CodeOrigin {
  readonly from?: string;
  readonly source?: string;
}

/** esbuild puts a file's path before its code, unless it minifies. */
const FILE_COMMENT = /^\s*\/\/ (\S+\.[cm]?[jt]sx?)$/;
const PACKAGE = /(?:^|.*\/)node_modules\/(?:@[^/]+\/)?[^/]+/;

function fromComments(source: string): FileAt | undefined {
  if (!source.includes("node_modules/")) return undefined;
  const starts = source.split("\n").flatMap((text, line) => {
    const file = FILE_COMMENT.exec(text)?.[1];
    return file ? [{ line, file }] : [];
  });
  // A bundle ends with its entry point. Anything else is a comment that someone wrote.
  if (starts.length < 2 || PACKAGE.test(starts[starts.length - 1].file)) return undefined;
  return ({ lineNumber }) => ({ file: starts.findLast(({ line }) => line <= lineNumber)?.file ?? "" });
}

function fromSourceMap({ url, sourceMapURL }: LoadedScript): FileAt | undefined {
  if (!sourceMapURL) return undefined;
  try {
    const address = new URL(sourceMapURL, isAbsolute(url) ? pathToFileURL(url) : url);
    const bytes =
      address.protocol === "data:" ? Buffer.from(sourceMapURL.split(",")[1], "base64") : readFileSync(address);
    const payload = JSON.parse(bytes.toString());
    if (payload.sources.length < 2) return undefined;
    const map = new (process.getBuiltinModule("node:module").SourceMap)(payload);
    return ({ lineNumber, columnNumber = 0 }) => {
      const { originalSource: file = "", originalLine: line } = Object(map.findEntry(lineNumber, columnNumber));
      return { file, line };
    };
  } catch {
    // A bundle is often shipped without its map.
    return undefined;
  }
}

/** This library's own code, which is outside `node_modules` when it is linked. In a user's bundle there is none. */
function ownFolder(): string | undefined {
  const [, folder, root] = /^((.*\/)(?:dist|src)\/)(?:chunks|core)\//.exec(import.meta.url ?? "") ?? [];
  try {
    return JSON.parse(readFileSync(new URL("package.json", root), "utf8")).name === "reliance-graph"
      ? folder
      : undefined;
  } catch {
    return undefined;
  }
}

type OriginAt = (place: Debugger.Location) => CodeOrigin;

const scripts = new Map<string, OriginAt>();

function originsIn(inspector: V8Inspector, scriptId: string): OriginAt {
  const script = inspector.script(scriptId);
  const url = isAbsolute(script.url) ? pathToFileURL(script.url).href : script.url;
  const own = ownFolder();
  const from = url.startsWith(NATIVE) ? NATIVE : own && url.startsWith(own) ? own : PACKAGE.exec(url)?.[0];
  const fileAt = from ? undefined : (fromComments(inspector.sourceOf(scriptId)) ?? fromSourceMap(script));
  if (!fileAt) return () => ({ from });
  return (place) => {
    const { file, line } = fileAt(place);
    return { from: PACKAGE.exec(file)?.[0], source: line === undefined ? undefined : `${basename(file)}:${line}` };
  };
}

/** The user's own code is from no package, even in a bundle. */
export function originAt(inspector: V8Inspector, place: Debugger.Location | undefined): CodeOrigin {
  if (!place) return { from: NATIVE };
  const origins = scripts.get(place.scriptId) ?? originsIn(inspector, place.scriptId);
  scripts.set(place.scriptId, origins);
  return origins(place);
}
