// Codex logs an event beside each message that the user typed. One in the user's role that has none is Codex's own.
import { fieldsOf, type Loose, listOf, stringOf } from "../../../agent/loose.js";
import { userSpeech } from "../../../coding/logs/speech.js";
import { miss, type Parsed } from "./parsed.js";

/** The messages between two steps of the agent's. */
interface Pause {
  /** What the events among them say was typed. */
  readonly typed: string[];
  /** Some versions log no such events. Later ones must not count, or a file that grows would change its earlier ids. */
  hasEvents: boolean;
}

function markedAsTyped({ type, payload }: Loose): string[] | undefined {
  if (type !== "event_msg") return undefined;
  const event = fieldsOf(payload);
  if (event.type === "user_message") return [stringOf(event.message)];
  const item = fieldsOf(event.item);
  return item.type === "UserMessage" ? listOf(item.content).map((part) => stringOf(fieldsOf(part).text)) : undefined;
}

export class Typing {
  /** By each message in the user's role. */
  readonly #pauses = new Map<Parsed, Pause>();
  #pause: Pause = { typed: [], hasEvents: false };
  /** Of the last line. */
  #latest: readonly Parsed[] = [];

  /** Takes each line in turn, with what was read from it. */
  note(line: Loose, readings: readonly Parsed[]): void {
    this.#latest = readings;
    for (const whole of markedAsTyped(line) ?? []) {
      this.#pause.hasEvents = true;
      this.#pause.typed.push(...userSpeech(whole, { source: "" }).map(({ text }) => text));
    }
    for (const read of readings) {
      if (read.type === "message" && read.speaker === "user") this.#pauses.set(read, this.#pause);
      else if (read.type === "call" || (read.type === "message" && read.speaker === "agent"))
        this.#pause = { ...this.#pause, typed: [] };
    }
  }

  attributed(readings: readonly Parsed[]): Parsed[] {
    return readings.map((read) => {
      const pause = this.#pauses.get(read);
      if (read.type !== "message" || !pause?.hasEvents) return read;
      // The message may have more than its event, such as the tags around an image.
      if (pause.typed.some((text) => read.text.includes(text))) return read;
      // Its event may be the next line to be written.
      const isEarly = this.#latest.includes(read);
      return isEarly ? miss("a last message that is not yet marked as the user's", read) : { ...read, speaker: "host" };
    });
  }
}
