// One file runs them all, so that Chromium starts once and the library loads once.
import "./browser/basics.js";
import "./browser/careful.js";
import "./browser/debian.js";
import "./browser/faithful.js";
import "./browser/pipeline.js";
import "./browser/postgres.js";
import "./browser/reading.js";
import "./browser/repairs.js";
import "./browser/run.js";
import "./browser/supervisor.js";
