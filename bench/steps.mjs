// A durable step beside LangGraph's at `synchronous=NORMAL`, as the best of three rounds. support/steps.mjs has the method.
import { compareSteps } from "./support/steps.mjs";

await compareSteps("normal", 3);
