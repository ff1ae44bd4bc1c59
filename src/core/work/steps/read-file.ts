import { refuse } from "../../model/errors.js";
import { LIMITS } from "../../model/limits.js";
import { quote } from "../../model/wording.js";
import { noteSighting } from "../../rules/decide/sightings.js";
import type { Handle } from "../handle.js";
import { readFile } from "../probes/look.js";

/** Reads the file of a probed item, and puts what it found on record, so that `version` stands for these very bytes. */
export async function readProbed(handle: Handle, node: number): Promise<{ text?: string; version?: number }> {
  const { writer, actor, surroundings } = handle;
  const { view } = writer;
  for (;;) {
    const { probe, confined = false, seq } = view.records.get(node);
    if (probe?.type !== "file")
      refuse("invalid", `${quote(view.id(node))} has no file probe, so there is nothing to read.`);
    const { sighting, bytes } = await readFile(probe, { ...surroundings, confined }, LIMITS.fileBytes);
    const { value: version } = await writer.write(actor, (context) => {
      // Someone may have looked later than we did. Read again rather than put older news over theirs.
      if (view.records.get(node).seq !== seq) return undefined;
      noteSighting(context, node, sighting);
      return view.records.get(node).version;
    });
    if (version !== undefined) return { version, text: bytes && new TextDecoder().decode(bytes) };
  }
}
