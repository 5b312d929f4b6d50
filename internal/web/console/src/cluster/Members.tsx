import { useState } from "preact/hooks";
import { removeMember, setDraining, type Cluster, type Member } from "../api/cluster";
import { count, counted } from "../format";
import { Badge, type Tone } from "../ui/Badge";
import { Button } from "../ui/Button";
import { Confirm } from "../ui/Confirm";
import { Problem } from "../ui/Problem";
import { useAction } from "../useAction";

export function Members({ cluster, onChange }: { cluster: Cluster; onChange(): void }) {
  const undraining = useAction();
  const [asking, setAsking] = useState<{ to: "drain" | "remove"; member: Member } | undefined>(undefined);
  const dialog = { onDone: onChange, onClose: () => setAsking(undefined) };
  const absentFirst = cluster.members.toSorted((a, b) => Number(a.live) - Number(b.live));

  function toggleDrain(member: Member) {
    if (member.draining) undraining.run(() => setDraining(member, false).then(onChange));
    else setAsking({ to: "drain", member });
  }

  return (
    <section class="members">
      <h2>Members</h2>
      <Problem of={undraining} />
      <div class="card sheet">
        <table class="list">
          <thead>
            <tr>
              <th>Member</th>
              <th>State</th>
              <th class="minor">Roles</th>
              <th class="minor">Version</th>
              <th class="number">Replicas</th>
              <th aria-label="Actions" />
            </tr>
          </thead>
          <tbody>
            {absentFirst.map((member) => (
              <MemberRow
                key={member.id}
                member={member}
                elected={member.id === cluster.controller}
                onToggleDrain={() => toggleDrain(member)}
                onRemove={() => setAsking({ to: "remove", member })}
              />
            ))}
          </tbody>
        </table>
      </div>
      {asking?.to === "drain" && <DrainDialog member={asking.member} {...dialog} />}
      {asking?.to === "remove" && <RemoveDialog member={asking.member} {...dialog} />}
    </section>
  );
}

function stateOf({ live, draining, replicas }: Member): [name: string, tone: Tone, meaning?: string] {
  if (!live) return ["Absent", "bad"];
  if (!draining) return ["Live", "good"];
  return replicas > 0 ? ["Draining", "warn", "Keep it running"] : ["Drained", "neutral", "It can be stopped"];
}

interface RowProps {
  member: Member;
  elected: boolean;
  onToggleDrain(): void;
  onRemove(): void;
}

function MemberRow({ member, elected, onToggleDrain, onRemove }: RowProps) {
  const { id, name, roles, url, peerAddress, version, live, draining, replicas } = member;
  const [state, tone, meaning] = stateOf(member);
  const isServer = roles.includes("server");
  return (
    <tr data-member={name}>
      <th scope="row">
        <strong title={id}>{name}</strong>
        <p class="muted minor">{[url, peerAddress && `peers ${peerAddress}`].filter(Boolean).join(" · ")}</p>
      </th>
      <td class="state">
        <Badge tone={tone} dot>
          {state}
        </Badge>
        {meaning && <p class="muted">{meaning}</p>}
      </td>
      <td class="minor">
        <div class="row roles">{roles.map((role) => (role === "controller" && elected ? <Badge tone="accent">elected controller</Badge> : <Badge>{role}</Badge>))}</div>
      </td>
      <td class="minor">{version}</td>
      <td class="number replicas">{isServer ? count(replicas) : "–"}</td>
      <td>
        <div class="member-actions">
          {isServer && (live || draining) && (
            <Button key="drain" small data-action="drain" aria-label={`${draining ? "Undrain" : "Drain"} ${name}`} onClick={onToggleDrain}>
              {draining ? "Undrain" : "Drain…"}
            </Button>
          )}
          {!live && (
            <Button key="remove" small kind="danger" data-action="remove" aria-label={`Remove ${name}`} onClick={onRemove}>
              Remove…
            </Button>
          )}
        </div>
      </td>
    </tr>
  );
}

interface DialogProps {
  member: Member;
  onDone(): void;
  onClose(): void;
}

function DrainDialog({ member, ...rest }: DialogProps) {
  return (
    <Confirm title={`Drain ${member.name}?`} verb="Drain" work={() => setDraining(member, true)} {...rest}>
      <p>It holds {counted(member.replicas, "replica")}, and gets no new ones. Each is dropped only once another server has a ready one in its place, so queries go on.</p>
      <p>When it holds none, it can be stopped and removed.</p>
    </Confirm>
  );
}

function RemoveDialog({ member, ...rest }: DialogProps) {
  return (
    <Confirm title={`Remove ${member.name}?`} verb="Remove" override="Remove it even if rows are lost" work={(force) => removeMember(member, force)} {...rest}>
      <p>The cluster forgets this member.{member.replicas > 0 && ` It held ${counted(member.replicas, "replica")}, which other servers replace at once, from checkpoints and Kafka.`}</p>
      <p>If it is only restarting, leave it: it comes back with what is on its disk.</p>
    </Confirm>
  );
}
