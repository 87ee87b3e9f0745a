import { readFileSync } from "node:fs";
import { runCleanups } from "../../test/support/scratch.ts";

export function percentile(values: number[], share: number): number {
  return values.toSorted((a, b) => a - b)[Math.min(values.length - 1, Math.floor(values.length * share))] ?? Number.NaN;
}

export const median = (values: number[]): number => percentile(values, 0.5);

export async function timed(action: () => unknown): Promise<number> {
  const start = performance.now();
  await action();
  return performance.now() - start;
}

/** Takes each measure in turn, round after round, so that a drift in the machine's speed touches all alike. */
export async function inTurns<Name extends string>(
  rounds: number,
  measures: Record<Name, () => Promise<number>>,
): Promise<Record<Name, number>> {
  const entries = Object.entries<() => Promise<number>>(measures).map(([name, measure]) => ({
    name,
    measure,
    values: [] as number[],
  }));
  for (let round = 0; round < rounds; round++) for (const { measure, values } of entries) values.push(await measure());
  return Object.fromEntries(entries.map(({ name, values }) => [name, median(values)])) as Record<Name, number>;
}

export interface ProcessOptions {
  env?: Record<string, string | undefined>;
  cwd?: string;
  stdin?: string;
}

/** Runs a program that must succeed, by default with an empty environment, and gives what it printed. */
export async function mustRun(argv: string[], { env = {}, cwd, stdin }: ProcessOptions = {}): Promise<string> {
  const child = Bun.spawn(argv, {
    env,
    cwd,
    stdin: stdin === undefined ? "ignore" : Buffer.from(stdin),
    stderr: "pipe",
  });
  const [stdout, stderr, code] = await Promise.all([child.stdout.text(), child.stderr.text(), child.exited]);
  if (code !== 0) throw new Error(`${argv.join(" ")} exited with ${code}: ${stdout}${stderr}`);
  return stdout;
}

/** A measure of a whole process, in milliseconds. */
export const wholeProcess = (argv: string[], options?: ProcessOptions) => (): Promise<number> =>
  timed(() => mustRun(argv, options));

/** Memory in MiB, with each shared page divided among those that share it. */
export function pssOf(pids: number[]): number {
  const kib = (pid: number): number =>
    Number(/^Pss:\s*(\d+)/m.exec(readFileSync(`/proc/${pid}/smaps_rollup`, "utf8"))?.[1] ?? 0);
  return pids.reduce((sum, pid) => sum + kib(pid), 0) / 1024;
}

/** Runs `count` jobs with this many in flight. */
export async function inFlight(width: number, count: number, job: (index: number) => Promise<unknown>): Promise<void> {
  let next = 0;
  const lane = async (): Promise<void> => {
    while (next < count) await job(next++);
  };
  await Promise.all(Array.from({ length: width }, lane));
}

export function report(what: string, value: number, unit: string): void {
  const shown = value >= 100 ? Math.round(value).toLocaleString("en") : value.toPrecision(3);
  console.log(`${what.padEnd(64)} ${shown.padStart(9)} ${unit}`);
}

/** Runs a benchmark, and ends whatever it started however it went. */
export async function bench(body: () => Promise<void>): Promise<never> {
  try {
    await body();
  } finally {
    await runCleanups();
  }
  process.exit(0);
}
