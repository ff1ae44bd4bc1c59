// For bundlers, which must see the import, and for a Node that cannot `require` an ES module.
import { MultiDirectedGraph } from "graphology";

export const newGraph = () => new MultiDirectedGraph();
