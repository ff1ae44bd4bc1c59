// A step's closure is read before `derive` awaits anything, and a program without steps should not load a parser.
import { createRequire } from "node:module";

export const loadParser = () => createRequire(import.meta.url)("./parser.cjs").loadParser();
