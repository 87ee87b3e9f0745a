// A command, a log, a diff and a plan, each at a usual size and at ten and a hundred times that.
import { startColibri } from "../test/support/colibri.ts";
import { makeRepo } from "../test/support/repo.ts";
import { bench, report, timed } from "./support/measure.ts";

await bench(async () => {
  const colibri = await startColibri();
  const repo = makeRepo();
  const check = (command: string) =>
    colibri.call("gate.check", { tool: "bash", input: { command }, workspace: "/workspace" });
  await check("ls");
  for (const scale of [1, 10, 100]) {
    const steps = Array.from({ length: 10 * scale }, (_, n) => `grep -n name${n} src/${n}.ts | head > /tmp/${n}`);
    report(`gate.check on ${steps.length} pipelines`, await timed(() => check(steps.join(" && "))), "ms");

    const lines = 2000 * scale;
    const task = await colibri.shell(`seq -f 'line %g of the output' ${lines} | tee file`, { repo });
    report(`colibri logs of ${lines} lines`, await timed(() => colibri.cli("logs", task.id)), "ms");
    report(`colibri diff of ${lines} lines`, await timed(() => colibri.cli("diff", task.id)), "ms");

    const plan = Array.from({ length: 20 * scale }, (_, n) => ({
      name: `${n}`,
      title: "Step",
      repo,
      dependsOn: n > 0 ? [`${n - 1}`] : [],
    }));
    report(
      `colibri intake-task --file, a chain of ${plan.length}`,
      await timed(async () => {
        const { code, stderr } = await colibri.cli("intake-task", "--file", "-", { stdin: JSON.stringify(plan) });
        if (code !== 0) throw new Error(stderr);
      }),
      "ms",
    );
  }
});
