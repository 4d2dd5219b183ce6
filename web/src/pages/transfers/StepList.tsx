import type { Schemas } from "../../api/client";
import { bytes, duration, sentence } from "../../format";
import { ProgressBar } from "../../ui/Bar";
import { Icon, type IconName } from "../../ui/Icon";
import type { Tone } from "../../ui/Notice";

type Step = Schemas["TransferStep"];

const STATUSES: Record<Step["status"], { label: string; tone: Tone; icon: IconName }> = {
  queued: { label: "Queued", tone: "neutral", icon: "clock" },
  running: { label: "Running", tone: "info", icon: "forward" },
  waiting: { label: "Waiting", tone: "warn", icon: "clock" },
  complete: { label: "Done", tone: "good", icon: "check" },
  failed: { label: "Failed", tone: "bad", icon: "close" },
};

export function StepList({ steps }: { steps: Step[] }) {
  return (
    <ol class="timeline" aria-label="Steps">
      {steps.map((step) => (
        <Item key={step.id} step={step} />
      ))}
    </ol>
  );
}

function Item({ step: { name, status, notes, bytesDone, bytesTotal, startedAt, endedAt } }: { step: Step }) {
  const { label, tone, icon } = STATUSES[status];
  const seconds = startedAt && endedAt ? (Date.parse(endedAt) - Date.parse(startedAt)) / 1000 : 0;
  return (
    <li>
      <span class={`emblem ${tone}`}>
        <Icon name={icon} />
      </span>
      <div>
        <p class="title">
          {name} <span class="hint">{seconds >= 1 ? `${label} after ${duration(seconds)}` : label}</span>
        </p>
        {status === "running" && <ProgressBar label={name} done={bytesDone} total={bytesTotal} />}
        {status === "running" && bytesDone > 0 && (
          <p class="hint">{bytesTotal > 0 ? `${bytes(bytesDone)} of ${bytes(bytesTotal)}` : bytes(bytesDone)}</p>
        )}
        {notes.map((note, i) => (
          <p key={i} class="hint">
            {sentence(note)}
          </p>
        ))}
      </div>
    </li>
  );
}
