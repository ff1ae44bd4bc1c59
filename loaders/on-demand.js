// What few programs need, for callers that cannot await it. Bundlers must see each import, and get the other files here.
import { createRequire } from "node:module";

const load = (path) => createRequire(import.meta.url)(path);

// Requiring the package by name would give its CommonJS build, and so another class than a user's `import` gives.
export const newGraph = () => load("./graphology.js").newGraph();
export const loadParser = () => load("./parser.cjs").loadParser();
export const loadSecretRules = () => load("../dist/chunks/secretlint.cjs").loadSecretRules();
