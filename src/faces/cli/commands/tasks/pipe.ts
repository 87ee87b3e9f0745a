/** What a shell reports for a program that SIGPIPE ended. */
const BROKEN_PIPE = 141;

/** Writes to standard output, and ends the command if its reader, such as `head`, has gone. `print` would go on. */
export async function writeOrLeave(data: string | Uint8Array): Promise<void> {
  await Bun.write(Bun.stdout, data).catch((error: NodeJS.ErrnoException) => {
    if (error.code !== "EPIPE") throw error;
    process.exit(BROKEN_PIPE);
  });
}
