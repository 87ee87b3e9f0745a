import { testRunner } from "./every-runner.ts";
import { PROJECTS } from "./projects.ts";

for (const [runner, project] of Object.entries(PROJECTS)) testRunner(runner, project);
