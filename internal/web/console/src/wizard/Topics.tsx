import { useState } from "preact/hooks";
import { listTopics, type Stream } from "../api/proposals";
import { count } from "../format";
import { Empty } from "../ui/Empty";
import { Pending } from "../ui/Problem";
import { usePoll } from "../usePoll";
import { Messages } from "./Messages";

const topicsAtOnce = 500;

interface Props {
  connection: Stream;
  topic: string;
  /** The connection with that topic, once one is picked. */
  stream: Stream | undefined;
  onPick(topic: string): void;
}

/** A cluster's topics, beside the messages of the one that is picked. */
export function Topics({ connection, topic, stream, onPick }: Props) {
  const [filter, setFilter] = useState("");
  const [settled, setSettled] = useState<Stream | undefined>(undefined);
  const polled = usePoll((signal) => listTopics(connection, signal).finally(() => signal.aborted || setSettled(connection)), [connection], Infinity);
  if (settled !== connection) return <Pending of={{}} />;
  if (!polled.value || polled.error) return <Pending of={polled} />;
  if (polled.value.length === 0) {
    return (
      <Empty icon="stream" title="No topics">
        <p>Kafka has none yet, or lets this user see none.</p>
      </Empty>
    );
  }
  const topics = polled.value.filter((name) => name.toLowerCase().includes(filter.trim().toLowerCase()));
  return (
    <div class="card topics">
      <div class="topic-list">
        <input type="search" aria-label="Filter the topics" placeholder="Filter the topics" value={filter} onInput={(event) => setFilter(event.currentTarget.value)} />
        <div role="radiogroup" aria-label="Topic">
          {topics.slice(0, topicsAtOnce).map((name) => (
            <label key={name}>
              <input type="radio" name="topic" value={name} checked={name === topic} onChange={() => onPick(name)} />
              {name}
            </label>
          ))}
          {topics.length > topicsAtOnce && <p class="pending">Filter to see the other {count(topics.length - topicsAtOnce)}.</p>}
          {topics.length === 0 && <p class="pending">None has that in its name.</p>}
        </div>
      </div>
      {stream ? (
        <Messages key={topic} stream={stream} />
      ) : (
        <Empty icon="search" title="Pick a topic">
          <p>Some of its oldest and newest messages are shown here.</p>
        </Empty>
      )}
    </div>
  );
}
