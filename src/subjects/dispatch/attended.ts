import type { Lane } from "../tasks/row.ts";

const LANDING = "landing";

export const landingLane = (repo: string): Lane => ({ by: "command", capabilities: [], agent: LANDING, repo });

/** The operator is waiting for a landing's check, so neither closed hours nor a pause keeps it in line. */
export const isAttended = ({ by, agent }: Lane): boolean => by === "command" && agent === LANDING;
