export { type ExtractOptions, extract } from "./extract.js";
export type { Extractor } from "./extractor.js";
export type { Compaction } from "./instructions.js";
export { readTranscript } from "./read/file.js";
export { parseTranscript, type ReadOptions } from "./read/parse.js";
export type { Extraction } from "./recorder.js";
export type { Suggestion } from "./rules/infer.js";
export { type EarlierItem, suggestSupports } from "./suggest.js";
export type { Format, Step, Transcript } from "./transcript.js";
