import type { CommandGroup } from "../../command.ts";

export const taskCommands: CommandGroup = {
  title: "Tasks",
  commands: {
    "intake-task": ["Submit a task to be routed and run", async () => (await import("./intake.ts")).intakeTask],
    plan: ["Have an agent turn a goal into a file of tasks", async () => (await import("./plan.ts")).plan],
    "list-tasks": ["List or search tasks, newest first", async () => (await import("./list.ts")).listTasks],
    show: ["Show one task", async () => (await import("./show.ts")).showTask],
    logs: ["Print a task's transcript", async () => (await import("./logs.ts")).logs],
    diff: ["Print a task's change as a patch", async () => (await import("./diff.ts")).diff],
    wait: ["Wait until tasks have finished", async () => (await import("./wait.ts")).wait],
    reply: ["Message a task's agent, answer it, or ask for changes", async () => (await import("./reply.ts")).reply],
    review: ["Have a second agent review a task's work now", async () => (await import("./review.ts")).review],
    accept: [
      "Mark work as ready to land, despite its grade or review",
      async () => (await import("./decide.ts")).accept,
    ],
    reject: ["Turn a task's work down; this can be undone", async () => (await import("./decide.ts")).reject],
    compare: ["Compare a task's candidates", async () => (await import("./compare.ts")).compare],
    choose: ["Take one candidate's work for a task", async () => (await import("./compare.ts")).choose],
    shell: ["Open a shell in a task's sandbox", async () => (await import("./visit.ts")).shell],
    attach: [
      "Take over a task's conversation in its agent's own interface",
      async () => (await import("./visit.ts")).attach,
    ],
    cancel: ["Cancel tasks, saving their work", async () => (await import("./steer.ts")).cancel],
    retry: ["Queue failed, cancelled or parked tasks again", async () => (await import("./steer.ts")).retry],
    pause: ["Start nothing new", async () => (await import("./pause.ts")).pause],
    resume: ["Start work again after a pause", async () => (await import("./pause.ts")).resume],
    depend: ["Make a task wait for others", async () => (await import("./steer.ts")).depend],
    "create-task": [
      "Put a task on the board for an outside worker",
      async () => (await import("./board.ts")).createTask,
    ],
    "claim-task": ["Take a task from the board, under a lease", async () => (await import("./board.ts")).claimTask],
    "transition-task": [
      "Move a board task, or renew its lease",
      async () => (await import("./board.ts")).transitionTask,
    ],
  },
};
