// For bundlers, whose `module` condition must name an ES module.
export { loadParser } from "./parser.cjs";
