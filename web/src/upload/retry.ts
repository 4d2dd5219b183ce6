// Bounded retries: about five minutes of waiting in all. They are counted in tries, not by the clock,
// so a laptop that wakes from sleep still has all of them.

const MAX_TRIES = 24;
const FIRST_WAIT_MS = 500;
const LONGEST_WAIT_MS = 15_000;

/** Every try failed. */
export class GaveUp extends Error {}

interface Retrying {
  stop: AbortSignal;
  /** Is told of each failure, and says whether another try could help. */
  shouldRetry: (error: unknown) => boolean;
}

export async function withRetries<T>(attempt: () => Promise<T>, { stop, shouldRetry }: Retrying): Promise<T> {
  for (let tries = 1; ; tries++) {
    stop.throwIfAborted();
    try {
      return await attempt();
    } catch (error) {
      stop.throwIfAborted();
      if (!shouldRetry(error)) throw error;
      if (tries === MAX_TRIES) throw new GaveUp("Several minutes of retries did not get through.", { cause: error });
    }
    await pause(Math.min(LONGEST_WAIT_MS, FIRST_WAIT_MS * 2 ** (tries - 1)) * (0.75 + Math.random() / 2), stop);
  }
}

// Ends early when the browser is back online.
function pause(ms: number, stop: AbortSignal): Promise<void> {
  return new Promise((resolve) => {
    const end = () => {
      clearTimeout(timer);
      removeEventListener("online", end);
      stop.removeEventListener("abort", end);
      resolve();
    };
    const timer = setTimeout(end, ms);
    addEventListener("online", end);
    stop.addEventListener("abort", end);
  });
}
