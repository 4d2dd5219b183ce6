const WINDOW_MS = 8_000;

/** The rate of a growing count over the last few seconds. */
export class Speedometer {
  private samples: { at: number; value: number }[] = [];

  /** Records the count, and gives its growth per second once there is enough to tell by. */
  sample(value: number, at: number): number | undefined {
    // A retried part takes the count back, and older samples would then understate the rate.
    this.samples = this.samples.filter((old) => at - old.at <= WINDOW_MS && old.value <= value);
    const first = this.samples[0];
    this.samples.push({ at, value });
    if (!first || at - first.at < 500 || value === first.value) return undefined;
    return ((value - first.value) * 1000) / (at - first.at);
  }
}
