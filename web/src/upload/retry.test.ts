import { afterEach, beforeEach, expect, test, vi } from "vitest";
import { GaveUp, withRetries } from "./retry";

const window = new EventTarget();

beforeEach(() => {
  vi.useFakeTimers();
  vi.stubGlobal("addEventListener", window.addEventListener.bind(window));
  vi.stubGlobal("removeEventListener", window.removeEventListener.bind(window));
});
afterEach(() => vi.useRealTimers());

function failing(retryable = true) {
  const stopper = new AbortController();
  const attempt = vi.fn(() => Promise.reject(new Error("down")));
  const options = { stop: stopper.signal, shouldRetry: () => retryable };
  return { stopper, attempt, outcome: withRetries(attempt, options).catch((error: unknown) => error) };
}

test("retries outlast a short outage, and end well within the server's lease", async () => {
  const began = Date.now();
  const { outcome } = failing();
  await vi.runAllTimersAsync();
  expect(await outcome).toBeInstanceOf(GaveUp);
  expect((Date.now() - began) / 60_000).toSatisfy((minutes: number) => minutes > 3 && minutes < 7);
});

test("coming back online ends the wait at once", async () => {
  const { attempt, stopper } = failing();
  await vi.advanceTimersByTimeAsync(60_000);
  attempt.mockClear();
  window.dispatchEvent(new Event("online"));
  await vi.advanceTimersByTimeAsync(0);
  expect(attempt).toHaveBeenCalledOnce();
  stopper.abort();
});

test("nothing is tried after a stop, or after a failure that another try can't mend", async () => {
  const [stopped, refused] = [failing(), failing(false)];
  await vi.advanceTimersByTimeAsync(1);
  stopped.stopper.abort();
  await vi.runAllTimersAsync();
  expect(await stopped.outcome).toBe(stopped.stopper.signal.reason);
  expect(await refused.outcome).toEqual(new Error("down"));
  expect([stopped, refused].map(({ attempt }) => attempt.mock.calls.length)).toEqual([1, 1]);
});
