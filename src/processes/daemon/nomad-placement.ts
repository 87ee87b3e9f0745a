import { NOMAD } from "../../ground/protocol/away.ts";
import type { Leases } from "../../subjects/gateway/away/leases.ts";
import type { NomadJobs } from "../../subjects/gateway/nomad/jobs.ts";
import type { Placement } from "./placement.ts";

/** Runs each attempt as a job in Nomad. It is launched only once: its directory goes with its allocation. */
export function nomadPlacement(jobs: NomadJobs, leases: Leases): Placement {
  return {
    takes: (place) => place?.id === NOMAD,
    launch(id) {
      leases.follow(id);
      jobs.wake();
    },
    isAlive: (id) => leases.isFollowed(id),
    lastError: () => jobs.problem ?? "",
  };
}
