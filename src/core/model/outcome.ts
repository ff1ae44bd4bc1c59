// Apart from the errors, since the inspector's page needs this and none of their masking.

export const NOTHING_WRITTEN = "Nothing was written.";

/** A refusal's message without its last sentence, for where that would be untrue or beside the point. */
export function withoutOutcome(message: string): string {
  return message.endsWith(NOTHING_WRITTEN) ? message.slice(0, -NOTHING_WRITTEN.length).trimEnd() : message;
}
