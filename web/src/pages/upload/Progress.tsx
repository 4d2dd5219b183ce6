// An upload under way: first as this page sends it, then as the server works on it.

import { createContext } from "preact";
import { useContext, useEffect, useState } from "preact/hooks";
import { bytes, count, duration, explainFailure, number, percent, sentence, time } from "../../format";
import { ProgressBar } from "../../ui/Bar";
import { Notice, type Tone } from "../../ui/Notice";
import { Steps } from "../../ui/Steps";
import type { Sender } from "../../upload/sender";
import { type Batch, type Upload, verifiedBytes } from "../../upload/snapshot";
import { Speedometer } from "../../upload/speed";

const STAGES = ["Pack", "Upload", "Verify", "Scan", "Store", "Link"] as const;

/** The batch, if the folder takes several uploads. One bar then stands for all of them. */
export const WholeFolder = createContext<Batch | null | undefined>(undefined);

export function Sending({ sender }: { sender: Sender }) {
  const { payload } = sender.order;
  const phase = sender.phase.value;
  const setback = sender.setback.value;
  const done = phase === "packing" ? payload.hashedBytes.value : sender.sentBytes.value;
  const name = phase === "packing" ? "Pack" : "Upload";
  return (
    <>
      <Stage key={phase} name={name} unit="bytes" done={done} total={payload.size} tone={setback ? "warn" : "info"} />
      {sender.resumedBytes > 0 && <p class="muted">Resumed: the server already had {bytes(sender.resumedBytes)}.</p>}
    </>
  );
}

/** What the server says of an upload that has not ended. */
export function Following({ upload }: { upload: Upload }) {
  return (
    <>
      <ServerStage upload={upload} />
      {upload.delayReason && (
        <Notice tone="warn">
          <span role="status">This is held up. {sentence(upload.delayReason)}</span>
        </Notice>
      )}
    </>
  );
}

function ServerStage({ upload }: { upload: Upload }) {
  const { status, progress, cleanupNotBefore, failureReason } = upload;
  const files = { unit: "files", total: progress.totalFiles } as const;
  const tone = upload.delayReason ? "warn" : "info";
  switch (status) {
    case "uploading":
      return <Stage name="Upload" unit="bytes" done={verifiedBytes(upload)} total={upload.sizeBytes} tone="neutral" />;
    case "completing":
      return <Stage name="Verify" tone={tone} />;
    case "uploaded":
      return <Stage name="Scan" tone={tone} />;
    case "scanning":
      return <Stage key={status} name="Scan" {...files} done={progress.filesScanned} />;
    case "copying":
      return <Stage key={status} name="Store" {...files} done={progress.filesWritten} />;
    case "aborting":
      return (
        <Notice tone="info">
          {failureReason && `${explainFailure(failureReason)} `}
          No file of this upload was stored. The server is making sure that no part of it is left behind
          {cleanupNotBefore ? `, and a new upload can start shortly after ${time(cleanupNotBefore)}.` : "."}
        </Notice>
      );
    default:
      // An upload that fails skips stages to get here, so none is ticked.
      return <Bar label="Writing the report" stage="Link" tone={tone} />;
  }
}

interface StageProps {
  name: (typeof STAGES)[number];
  unit?: "bytes" | "files";
  done?: number;
  total?: number;
  /** Only `info` means that the work is moving, so only then is there a speed. */
  tone?: Tone;
}

function Stage({ name, unit, done = 0, total = 0, tone = "info" }: StageProps) {
  const rate = useRate(done);
  const amount = (n: number) => (unit === "bytes" ? bytes(n) : count(n, "file"));
  const speed = (n: number) => (unit === "bytes" ? `${bytes(n)}/s` : `${count(Math.round(n * 60), "file")} a minute`);
  return (
    <>
      <Steps label="Stages" steps={[...STAGES]} current={STAGES.indexOf(name)} />
      <div>
        <Bar label={name} stage={name} done={done} total={total} tone={tone} />
        <p class="readout">
          <span>{total > 0 ? `${unit === "bytes" ? bytes(done) : number(done)} of ${amount(total)}` : "\u00a0"}</span>
          {tone === "info" && rate !== undefined && done < total && (
            <span>
              {speed(rate)} · about {duration((total - done) / rate)} left
            </span>
          )}
        </p>
      </div>
    </>
  );
}

function Bar({ stage, ...bar }: Parameters<typeof ProgressBar>[0] & { stage: StageProps["name"] }) {
  const batch = useContext(WholeFolder);
  if (!batch?.next) return <ProgressBar {...bar} />;
  const { next, plan, doneFiles, totalFiles } = batch;
  const ofThisUpload = (STAGES.indexOf(stage) + (bar.total ? (bar.done ?? 0) / bar.total : 0)) / STAGES.length;
  const done = doneFiles + ofThisUpload * (next.paths.length + next.unchangedFiles);
  return (
    <div>
      <p class="readout above">
        <span>
          Upload {next.step} of {plan.uploads}
        </span>
        <span>{percent(done, totalFiles)}% of the folder</span>
      </p>
      <ProgressBar label="The whole folder" done={done} total={totalFiles} tone={bar.tone} />
    </div>
  );
}

// Sampled on a timer, so that the speed falls when nothing moves.
function useRate(value: number): number | undefined {
  const [meter] = useState(() => ({ speedometer: new Speedometer(), value }));
  const [rate, setRate] = useState<number>();
  meter.value = value;
  useEffect(() => {
    const timer = setInterval(() => setRate(meter.speedometer.sample(meter.value, performance.now())), 500);
    return () => clearInterval(timer);
  }, []);
  return rate;
}
