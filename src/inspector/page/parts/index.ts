export * from "./badge.js";
export * from "./icon.js";
export * from "./impact.js";
export * from "./row.js";
export * from "./section.js";
export * from "./text.js";
