import { z } from "zod";
import { HostPath } from "../values.ts";

export const skillSections = {
  skills: z
    .strictObject({
      paths: z
        .array(HostPath)
        .prefault(["~/.agents/skills"])
        .describe("Directories of skills, besides `skills` next to the config file. Agents can read them"),
    })
    .prefault({}),
};
