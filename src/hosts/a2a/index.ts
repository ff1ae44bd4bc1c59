export { type ExecutorOptions, taskExecutor } from "./executor.js";
export { EXTENSION } from "./extension.js";
export type { Work } from "./run.js";
export { type SendOptions, sendTask } from "./send.js";
