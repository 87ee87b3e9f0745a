import type { CommandGroup } from "../../command.ts";

export const setupCommands: CommandGroup = {
  title: "Setting up",
  commands: {
    init: ["Write a config from what is installed here", async () => (await import("./init.ts")).init],
    doctor: ["Check this machine, or a repository's setup", async () => (await import("./doctor.ts")).doctor],
    demo: ["Show a scripted night and its morning; needs no key", async () => (await import("./demo/demo.ts")).demo],
    hook: ["Put the gate on an agent that you run by hand", async () => (await import("./hook.ts")).hook],
    completion: ["Print a shell completion script", async () => (await import("./completion.ts")).completion],
  },
};
