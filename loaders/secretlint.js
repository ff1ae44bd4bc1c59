// For bundlers, whose `module` condition must name an ES module.
export { loadSecretRules } from "../dist/chunks/secretlint.cjs";
