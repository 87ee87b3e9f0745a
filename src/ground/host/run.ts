export interface RunOptions {
  cwd?: string;
  env?: Record<string, string | undefined>;
  stdin?: Blob | Uint8Array;
  /** End the program once it has printed this many bytes. */
  maxBytes?: number;
  timeoutMs?: number;
  /** Give standard output one character a byte, for text that may not be UTF-8. */
  raw?: boolean;
}

export interface RunResult {
  exitCode: number;
  stdout: string;
  stderr: string;
}

/** Runs a trusted program on the host, with no shell, and collects what it prints. */
export async function run(argv: string[], options: RunOptions = {}): Promise<RunResult> {
  const child = Bun.spawn(argv, {
    cwd: options.cwd,
    env: options.env,
    stdin: options.stdin ?? "ignore",
    stdout: "pipe",
    stderr: "pipe",
    maxBuffer: options.maxBytes,
    timeout: options.timeoutMs,
  });
  const printed = options.raw
    ? child.stdout.bytes().then((bytes) => Buffer.from(bytes).toString("latin1"))
    : child.stdout.text();
  const [stdout, stderr, exitCode] = await Promise.all([printed, child.stderr.text(), child.exited]);
  return { exitCode, stdout, stderr };
}
