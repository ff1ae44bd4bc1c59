import { randomUUID } from "node:crypto";
import { type AgentExtension, Artifact, Message, type Part } from "@a2a-js/sdk";
import { type Json, renderSlice, type Slice, type SliceResult } from "../../index.js";

export const URI = "urn:reliance-graph:a2a:handoff:1";

/** For an agent card's `capabilities.extensions`. With `required: true`, callers that lack it are turned away. */
export const EXTENSION: Readonly<AgentExtension> = Object.freeze({
  uri: URI,
  description: "Takes a reliance-graph slice with a task, and returns the result with its artifact.",
  required: false,
  params: undefined,
});

/** The id of the item that holds what the delegate answered, before the sender's prefix. */
export const ANSWER = "a2a:answer";
/** The item that says what the delegate was asked, so that its work can rest on that. */
export const TASK = "a2a:task";

/** What a message carries. */
export interface Offer {
  /** The same for every task of one handoff, so that a task begun again finds its ledger. It cannot be guessed. */
  readonly key: string;
  /** The same for slices that say the same, so that a reminder is not taken for a correction. */
  readonly revision: string;
  readonly slice: Slice;
}

/** What an artifact carries. */
export interface TaskReply {
  /** That of the offer which it answers. */
  readonly revision: string;
  readonly result: SliceResult;
}

/** What a peer put under the extension's name. Nothing in it has been checked. */
export function carriedBy<Carried>({ metadata }: Pick<Message, "metadata">): Partial<Carried> | undefined {
  return metadata?.[URI] === undefined ? undefined : Object(metadata[URI]);
}

function carrying(value: Offer | TaskReply | undefined): object | undefined {
  return value && { extensions: [URI], metadata: { [URI]: value } };
}

/** The text is there for every peer, so that the rules arrive even where the metadata is dropped. */
export function requestFor(slice: Slice, taskId?: string, offer?: Offer): Message {
  const parts = [{ text: renderSlice(slice) }];
  return Message.fromJSON({ messageId: randomUUID(), role: "ROLE_USER", taskId, parts, ...carrying(offer) });
}

export function artifactFor(answer: Json | undefined, reply: TaskReply | undefined): Artifact {
  // An artifact must have a part.
  const part =
    typeof answer === "string" || answer === undefined || answer === null ? { text: answer ?? "" } : { data: answer };
  return Artifact.fromJSON({ artifactId: "answer", parts: [part], ...carrying(reply) });
}

export function textOfParts(parts: readonly Part[] = []): string {
  return parts.flatMap(({ content }) => (content?.$case === "text" && content.value ? [content.value] : [])).join("\n");
}
