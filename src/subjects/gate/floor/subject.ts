import { agentNamed } from "../../../ground/config/agent-named.ts";
import type { Subject } from "../../../ground/ledger/subject.ts";
import { ColibriError, messageOf } from "../../../ground/protocol/errors.ts";
import { resolveCheckout } from "../../work/mirror/pin.ts";
import type { Floor } from "./floor.ts";
import { identify } from "./identity.ts";
import { BUILT_IN, watchPolicyFiles } from "./policy-files.ts";
import schema from "./schema.cedarschema" with { type: "text" };

export function policySubject(floor: Floor): Subject {
  const { config, ledger, log } = floor.ground;
  let unwatch: (() => void) | undefined;

  const reload = async (): Promise<void> => {
    const before = floor.problem;
    await floor.reload().catch(() => {});
    if (floor.problem === undefined || floor.problem === before) return;
    const text = `The last good policy stays in force. In ${floor.directory}: ${floor.problem}`;
    await ledger.write((tx) => tx.emit("alert", { topic: "policy", text }));
  };
  const complain = (error: unknown): void => log.error("Following the policy files", error);

  return {
    handlers: {
      "gate.check": {
        async read({ tool, input, agent, repo, node, ...scene }) {
          // In someone's own checkout the agent is theirs, and need not be in the config.
          if (agent !== undefined && scene.disposable && !agentNamed(config.current, agent)) {
            throw new ColibriError("NOT_FOUND", `The config has no [agents.${agent}].`);
          }
          const checkout = repo && (await resolveCheckout(floor.ground, repo));
          const identity = identify(config.current, { agent, node, repo: checkout });
          return floor.judge({ tool, input }, { ...scene, identity });
        },
      },
      "policy.get": {
        read: () => ({ hash: floor.hash, directory: floor.directory, files: [BUILT_IN, ...floor.files], schema }),
      },
    },
    status: () => ({
      policy: { hash: floor.hash, files: floor.files.map(({ name }) => name), problem: floor.problem },
    }),
    prepare: () =>
      floor.reload().catch((error) => {
        throw new ColibriError("INVALID_CONFIG", `In ${floor.directory}: ${messageOf(error)}`);
      }),
    start() {
      const changed = (): void => void reload().catch(complain);
      unwatch = watchPolicyFiles(floor.directory, changed, complain);
      config.onChange(changed);
    },
    stop: () => unwatch?.(),
  };
}
