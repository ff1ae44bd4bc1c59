import type { Actor } from "../../index.js";
import { figure } from "../present/numbers.js";
import { useAnswer, usePage } from "./context.js";
import { IconButton } from "./parts/icon.js";
import { Rewind } from "./repair/rewind.js";
import { hrefOf } from "./route.js";
import { deedsOf, when } from "./words.js";

interface Props {
  head: number;
  earliest: number;
  /** Who would rewind. Nobody, in a report. */
  writer?: Actor;
  onSlide(): void;
}

export function Timeline({ head, earliest, writer, onSlide }: Props) {
  const { route } = usePage();
  const position = Math.min(route.at ?? head, head);
  const [moment] = useAnswer("moments", { upTo: position, limit: 1 }).data ?? [];
  // One drag passes many positions, which should not fill the browser's own history.
  const move = (seq: number) => {
    onSlide();
    location.replace(hrefOf({ ...route, at: seq < head ? seq : undefined }));
  };
  return (
    <section class="timeline" aria-label="Timeline">
      <IconButton icon="back" label="Step back" disabled={position <= earliest} onClick={() => move(position - 1)} />
      <IconButton icon="forward" label="Step forward" disabled={position >= head} onClick={() => move(position + 1)} />
      <input
        type="range"
        aria-label="Position in history"
        aria-valuetext={`step ${position} of ${head}`}
        min={earliest}
        max={head}
        value={position}
        disabled={earliest === head}
        onInput={(event) => move(event.currentTarget.valueAsNumber)}
      />
      <strong>
        step {figure(position)} of {figure(head)}
      </strong>
      <p class="note">
        {moment ? (
          <>
            <bdi>{moment.actor}</bdi> <bdi>{deedsOf(moment)}</bdi> · {when(moment.time)}
          </>
        ) : (
          "The start of history"
        )}
      </p>
      {writer && position < head && <Rewind to={position} head={head} writer={writer} />}
    </section>
  );
}
