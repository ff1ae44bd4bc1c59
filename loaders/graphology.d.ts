import type { MultiDirectedGraph } from "graphology";

export function newGraph<Node extends object, Edge extends object>(): MultiDirectedGraph<Node, Edge>;
