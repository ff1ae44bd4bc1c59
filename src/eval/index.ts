export type { ModelOptions } from "./agents/endpoint.js";
export { type Cell, type EvaluateOptions, evaluate, type Report } from "./evaluate.js";
export { architectures } from "./memories/all.js";
export type { Architecture, Memory } from "./memories/memory.js";
export type { Entry } from "./tasks/entry.js";
