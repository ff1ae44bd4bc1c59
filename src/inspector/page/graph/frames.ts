const AWAKE_MS = 500;
const RESTING_FRAME_MS = 500;

/**
 * Cytoscape asks for every frame, even when nothing changes, and has no setting for it. A page that is left open would
 * keep the processor busy. So until `stop`, frames come seldom unless `wake` was called a moment ago.
 */
export function paceFrames() {
  const requestFrame = window.requestAnimationFrame;
  const waiting: FrameRequestCallback[] = [];
  let awakeUntil = 0;
  const release = (): void => {
    for (const callback of waiting.splice(0)) requestFrame(callback);
  };
  window.requestAnimationFrame = (callback) => {
    if (performance.now() < awakeUntil) return requestFrame(callback);
    waiting.push(callback);
    return 0;
  };
  const timer = setInterval(release, RESTING_FRAME_MS);
  return {
    wake(): void {
      awakeUntil = performance.now() + AWAKE_MS;
      release();
    },
    stop(): void {
      window.requestAnimationFrame = requestFrame;
      clearInterval(timer);
      release();
    },
  };
}
