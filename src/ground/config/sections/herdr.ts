import { z } from "zod";
import { HostPath } from "../values.ts";

export const herdrSections = {
  herdr: z
    .strictObject({
      enabled: z.boolean().default(true).describe("Show the agents in herdr's panes whenever herdr is running"),
      socket: HostPath.optional().describe("herdr's socket; by default it is found as herdr finds it"),
      open_panes: z.boolean().default(false).describe("Open a pane in herdr for each task that starts"),
    })
    .prefault({}),
};
