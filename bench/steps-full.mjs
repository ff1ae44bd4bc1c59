// The same as `steps` at `synchronous=FULL`, in one round, since the disk then takes most of the time.
import { compareSteps } from "./support/steps.mjs";

await compareSteps("full", 1);
