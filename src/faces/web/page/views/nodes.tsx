import type { PairedNode } from "../../../../ground/protocol/methods/nodes.ts";
import { plain } from "../../../../ground/protocol/plain-text.ts";
import {
  nodeActions,
  nodeState,
  nodesQuery,
  permissionsOf,
  requestActions,
  requestWording,
} from "../../../dashboard/nodes.ts";
import { Buttons } from "../acting.tsx";
import { useFeed } from "../hooks.ts";
import { Badge, Empty, Page, Pending, Section, Text } from "../parts.tsx";

function NodeCard({ node }: { node: PairedNode }) {
  const { name, platform, arch, version, address, running, maxRunning, commands, capabilities } = node;
  return (
    <article class="card node">
      <header>
        <div class="row-title">
          <h2>{plain(name)}</h2> <Badge {...nodeState(node)} />
        </div>
        <Buttons actions={nodeActions(node)} />
      </header>
      <dl class="facts">
        <dt>Machine</dt>
        <dd>{plain([`${platform} ${arch}`, `Colibri ${version}`, address].filter(Boolean).join(" · "))}</dd>
        <dt>Running</dt>
        <dd>
          {running} of {maxRunning}
        </dd>
        <dt>Permissions</dt>
        <dd class="badges">
          {permissionsOf(node, true).map((text) => (
            <Badge key={text} text={text} tone="good" />
          ))}
          {permissionsOf(node, false).map((text) => (
            <Badge key={text} text={`no ${text}`} />
          ))}
        </dd>
        <dt>Commands</dt>
        <dd>{plain(commands.join(", ")) || "none"}</dd>
        <dt>Capabilities</dt>
        <dd>{plain(capabilities.join(", ")) || "none"}</dd>
      </dl>
    </article>
  );
}

export function NodesView() {
  const { value, problem } = useFeed(nodesQuery);
  const { nodes = [], requests = [] } = value ?? {};
  return (
    <Page title="Nodes" about="Other machines that take tasks and commands">
      {!value && <Pending problem={problem} />}
      {requests.length > 0 && (
        <Section title="Waiting for you" count={requests.length}>
          <ul class="card rows">
            {requests.map((request) => (
              <li key={request.code}>
                <div class="row-main">
                  <strong>{plain(request.name)}</strong>
                  <p class="meta">{plain([request.platform, request.address].filter(Boolean).join(" · "))}</p>
                  <Text text={requestWording(request)} />
                </div>
                <Buttons actions={requestActions(request)} />
              </li>
            ))}
          </ul>
        </Section>
      )}
      {nodes.map((node) => (
        <NodeCard key={node.id} node={node} />
      ))}
      {value && nodes.length + requests.length === 0 && (
        <Empty title="No node is paired" command="colibri node --url ADDRESS">
          Run this on another machine with the gateway's address. Its request to pair appears here.
        </Empty>
      )}
    </Page>
  );
}
