// From intake to a harness's first model request, against the same harness with no Colibri around it.
import { startBare } from "../test/harnesses/bare.ts";
import { DONE, startWith } from "../test/harnesses/programs.ts";
import { makeRepo } from "../test/support/repo.ts";
import { until } from "../test/support/until.ts";
import { bench, inTurns, report } from "./support/measure.ts";

await bench(async () => {
  const repo = makeRepo({ "AGENTS.md": "Indent with tabs.\n" });
  for (const [harness, name, api] of [
    ["claude", "claude-sonnet-4-6", "anthropic-messages"],
    ["codex", "gpt-5.5", "openai-responses"],
    ["pi", "claude-sonnet-4-6", "anthropic-messages"],
  ]) {
    let asked: number | undefined;
    const script = (): object => {
      asked ??= performance.now();
      return DONE;
    };
    const { colibri, model } = await startWith(harness, script, { name, api });
    const untilAsked = (start: () => Promise<unknown>) => async (): Promise<number> => {
      asked = undefined;
      const sent = performance.now();
      await start();
      await until(() => colibri.runners().length === 0);
      return (asked ?? Number.NaN) - sent;
    };
    const times = await inTurns(9, {
      "under Colibri": untilAsked(() => colibri.finished(colibri.intake({ repo }))),
      alone: untilAsked(() => startBare(harness, "A task", { url: model.url, name, api, repo }).exited),
    });
    for (const [how, ms] of Object.entries(times)) report(`${harness}, ${how}`, ms, "ms");
  }
});
