import { probeCapabilities, takeInventory } from "../../ground/host/inventory.ts";
import type { Subject } from "../../ground/ledger/subject.ts";
import type { Tasks } from "../tasks/tasks.ts";

/** Offers what is installed here to routing. */
export function inventorySubject(tasks: Tasks): Subject {
  const { config, hostCapabilities } = tasks;
  const agents = () => Object.values(config.current.agents);
  let probed: string[] = [];

  const probe = (): void => {
    for (const capability of probed) hostCapabilities.delete(capability);
    // A name that the operator gave to some agents is there to tell them from the others.
    probed = probeCapabilities().filter((name) => !agents().some(({ capabilities }) => capabilities.includes(name)));
    for (const capability of probed) hostCapabilities.add(capability);
  };
  config.onChange(probe);

  return {
    start: probe,
    handlers: {
      "inventory.get": {
        async read() {
          probe();
          tasks.dispatchSoon();
          const found = await takeInventory((name) => agents().find(({ harness }) => harness === name)?.command);
          return { ...found, capabilities: [...hostCapabilities].sort() };
        },
      },
    },
  };
}
