// `toGraph` cannot await. Requiring the package by name would give its CommonJS build, and so another class than a
// user's `import` gives.
import { createRequire } from "node:module";

export const newGraph = () => createRequire(import.meta.url)("./graphology.js").newGraph();
