import { z } from "zod";

/** A plan that an agent wrote. It holds only what an agent may decide: no command, repository, agent or budget. */
export const DraftedPlan = z.object({
  tasks: z.array(
    z.object({
      name: z.string(),
      title: z.string(),
      description: z.string(),
      dependsOn: z.array(z.string()).optional(),
      verify: z.string().optional().describe("Absent if the repository's own check is the task's"),
      files: z.array(z.string()),
    }),
  ),
  warnings: z.array(z.string()).describe("Tasks that may run at once and touch the same file"),
});
export type DraftedPlan = z.infer<typeof DraftedPlan>;
