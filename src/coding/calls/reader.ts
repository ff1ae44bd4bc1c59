import type { CallReader } from "../../agent/action.js";
import { fileOf } from "../names.js";
import { actionOf } from "./action.js";
import { titleOf, titleOfResult } from "./title.js";

/** Reads any agent's calls, since any may have a shell or an editor among its tools. */
export const CALLS: CallReader = { actionOf, fileOf, titleOf, titleOfResult };
