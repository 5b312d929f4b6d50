import { useState } from "preact/hooks";
import { compactTable } from "../api/actions";
import { getSegments, type Segment } from "../api/inspection";
import type { Status } from "../api/tables";
import { count, counted, size } from "../format";
import { Badge } from "../ui/Badge";
import { Button } from "../ui/Button";
import { Empty } from "../ui/Empty";
import { Pending, Problem } from "../ui/Problem";
import { useAction } from "../useAction";
import { usePoll } from "../usePoll";

const segmentsAtOnce = 200;

const kinds = [
  ["liveRows", "Live rows"],
  ["deadRows", "Dead rows"],
  ["deleteMarkers", "Deletes"],
] as const;

function rowsOf(segment: Segment): number {
  return segment.liveRows + segment.deadRows + segment.deleteMarkers;
}

export function Segments({ table, status: { storage, keyIndex } }: { table: string; status: Status }) {
  const compaction = useAction();
  const polled = usePoll((signal) => getSegments(table, signal), [compaction.busy]);
  const [shown, setShown] = useState(segmentsAtOnce);
  const segments = polled.value;
  if (!segments) return <Pending of={polled} />;
  if (segments.length === 0) {
    return (
      <Empty icon="table" title="No segments">
        <p>The next row begins one.</p>
      </Empty>
    );
  }
  const largest = segments.reduce((most, segment) => Math.max(most, rowsOf(segment)), 1);
  return (
    <>
      <div class="row">
        <p class="muted spacer">
          Dead rows were replaced, truncated or have expired, and keep their space until a merge. {storage.merging && "One is running. "}
          {keyIndex && `The key index holds ${counted(keyIndex.keys, "key")} in ${size(keyIndex.bytes)} of memory.`}
        </p>
        <Button data-action="compact" title="Merge out every dead row now. Older versions of keys go with them." aria-busy={compaction.busy} onClick={() => compaction.run(() => compactTable(table))}>
          {compaction.busy ? "Compacting…" : "Compact"}
        </Button>
      </div>
      <Problem of={compaction} />
      <div class="card sheet">
        <table class="list segments">
          <thead>
            <tr>
              <th>Segment, newest first</th>
              <th class="state">State</th>
              <th class="shares" aria-label="Rows, to scale" />
              {kinds.map(([kind, name]) => (
                <th class="number">
                  <span class={`swatch ${kind}`} />
                  {name}
                </th>
              ))}
              <th class="number">Size</th>
            </tr>
          </thead>
          <tbody>
            {segments
              .slice(-shown)
              .reverse()
              .map((segment) => (
                <SegmentRow key={segment.name} segment={segment} largest={largest} />
              ))}
          </tbody>
        </table>
      </div>
      {segments.length > shown && <Button onClick={() => setShown(shown * 4)}>Show more of the {count(segments.length)}</Button>}
    </>
  );
}

function SegmentRow({ segment, largest }: { segment: Segment; largest: number }) {
  return (
    <tr>
      <td class="mono">{segment.name}</td>
      <td class="state">{segment.sealed ? <Badge>Sealed</Badge> : <Badge tone="accent">Consuming</Badge>}</td>
      <td class="shares">
        <div>{kinds.map(([kind]) => segment[kind] > 0 && <span class={kind} style={{ width: `${(100 * segment[kind]) / largest}%` }} />)}</div>
      </td>
      {kinds.map(([kind]) => (
        <td class="number" data-rows={kind}>
          {count(segment[kind])}
        </td>
      ))}
      <td class="number">{size(segment.bytes)}</td>
    </tr>
  );
}
