import { LEVELS, levelOf } from "../../core/model/item.js";
import { literal } from "../../core/model/wording.js";
import type { LedgerView } from "../../index.js";
import { clip, safe, whichApply } from "./text.js";

type DrawnGraph = ReturnType<LedgerView["toGraph"]>;
type Node = ReturnType<DrawnGraph["getNodeAttributes"]>;

const FILLS = ["#fde2e1", "#fff3c4", "#e3f6e5"] as const;

const levelIn = ({ status, stale }: Node): number => (stale ? 0 : levelOf(status));

function captionOf({ id, text, kind, status, phase, stale }: Node): string[] {
  const words = text && text !== id ? [clip(text, 48).replace(/\s+/g, " ")] : [];
  return [clip(id, 80), ...words, `${kind}, ${phase ?? status}${stale ? ", stale" : ""}`].map(safe);
}

/** The edges, each with a note on what is special about it. */
function* edgesOf(graph: DrawnGraph): Generator<{ source: string; target: string; current: boolean; note: string }> {
  const withAlternatives = new Set(graph.mapEdges((_, { set }, _source, target) => set > 0 && target));
  for (const { source, target, attributes } of graph.edgeEntries()) {
    const { set, version, current, inferred } = attributes;
    const notes = whichApply(
      withAlternatives.has(target) && `set ${set + 1}`,
      !current && `changed since v${version}`,
      inferred && `inferred by ${safe(clip(inferred.rule, 40))}`,
    );
    yield { source, target, current, note: notes.join(", ") };
  }
}

// Mermaid finds Markdown, icons, maths and even "direction LR" inside quotes, so only what is known to be inert stays.
const MERMAID_MARKUP = /[^\p{L}\p{N}\p{M} .,:_/'?…-]|:(?! )|(?<![a-zA-Z\d])_|^[ -]|(?<=^\d+)\.|(?<=direction) |ﬂ/gu;

function* mermaid(graph: DrawnGraph): Generator<string> {
  const label = (text: string): string => text.replace(MERMAID_MARKUP, (c) => `#${c.codePointAt(0)};`);
  const names = new Map(graph.nodes().map((key, at) => [key, `n${at}`]));
  yield "flowchart TD";
  for (const { node, attributes } of graph.nodeEntries()) {
    yield `  ${names.get(node)}["${captionOf(attributes).map(label).join("<br>")}"]:::${LEVELS[levelIn(attributes)]}`;
  }
  for (const { source, target, current, note } of edgesOf(graph)) {
    yield `  ${names.get(source)} ${current ? "-->" : "-.->"}${note && `|"${label(note)}"|`} ${names.get(target)}`;
  }
  for (const [level, name] of LEVELS.entries()) yield `  classDef ${name} fill:${FILLS[level]},color:#000`;
}

/** Printable, and different for different keys. */
const nameOf = (key: string): string => safe(key.replaceAll("\\", "\\\\"));

function* dot(graph: DrawnGraph): Generator<string> {
  const name = (key: string): string => `"${nameOf(key).replaceAll('"', '\\"')}"`;
  const label = (text: string): string => text.replace(/["\\]/g, "\\$&").replaceAll("&", "&amp;");
  yield "digraph reliance {";
  yield '  node [shape=box, style="rounded,filled", fontname="Helvetica"];';
  for (const { node, attributes } of graph.nodeEntries()) {
    const caption = captionOf(attributes).map(label).join("\\n");
    yield `  ${name(node)} [label="${caption}", fillcolor="${FILLS[levelIn(attributes)]}"];`;
  }
  for (const { source, target, current, note } of edgesOf(graph)) {
    const marks = note && ` [label="${label(note)}"${current ? "" : ", style=dashed"}]`;
    yield `  ${name(source)} -> ${name(target)}${marks};`;
  }
  yield "}";
}

const COLUMNS = {
  node: { kind: "string", status: "string", authority: "string", version: "integer", text: "string" },
  edge: { set: "integer", pinned: "integer", current: "boolean", rule: "string", evidence: "string" },
};

function* gexf(graph: DrawnGraph): Generator<string> {
  const xml = (value: unknown): string =>
    `"${safe(String(value)).replace(/[&<>"']/g, (c) => `&#${c.charCodeAt(0)};`)}"`;
  const values = (of: keyof typeof COLUMNS, row: Record<string, unknown>): string => {
    const filled = Object.keys(COLUMNS[of]).filter((name) => row[name] !== undefined);
    return `<attvalues>${filled.map((name) => `<attvalue for="${name}" value=${xml(row[name])}/>`).join("")}</attvalues>`;
  };
  yield '<?xml version="1.0" encoding="UTF-8"?>';
  yield '<gexf xmlns="http://gexf.net/1.3" version="1.3">';
  yield '<graph defaultedgetype="directed">';
  for (const [of, columns] of Object.entries(COLUMNS)) {
    yield `<attributes class="${of}">`;
    for (const [name, type] of Object.entries(columns))
      yield `  <attribute id="${name}" title="${name}" type="${type}"/>`;
    yield "</attributes>";
  }
  yield "<nodes>";
  for (const { node, attributes } of graph.nodeEntries()) {
    yield `  <node id=${xml(nameOf(node))} label=${xml(attributes.id)}>${values("node", attributes)}</node>`;
  }
  yield "</nodes>";
  yield "<edges>";
  for (const { edge, source, target, attributes } of graph.edgeEntries()) {
    const row = { ...attributes, ...attributes.inferred, pinned: attributes.version };
    yield `  <edge id="${edge}" source=${xml(nameOf(source))} target=${xml(nameOf(target))}>${values("edge", row)}</edge>`;
  }
  yield "</edges>";
  yield "</graph>";
  yield "</gexf>";
}

/** Edges run from a support to its dependent. */
export const DIAGRAMS = { mermaid, dot, gexf, json: (graph: DrawnGraph) => [literal(graph)] };
