import { dlopen, type Pointer, ptr, read } from "bun:ffi";
import { closeSync, lstatSync, openSync, readSync, statSync } from "node:fs";
import { dirname } from "node:path";
import { removeTree } from "../../../ground/host/files.ts";

/* The numbers are Linux's: see seccomp_unotify(2). */
const CALLS = {
  x64: { audit: 0xc000003e, ioctl: 16, ppoll: 271, seccomp: 317, rename: 82, renameat: 264, renameat2: 316 },
  arm64: { audit: 0xc00000b7, ioctl: 29, ppoll: 73, seccomp: 277, rename: 38, renameat: 38, renameat2: 276 },
}[process.arch === "arm64" ? "arm64" : "x64"];
const PIDFD_OPEN = 434;
const [SET_MODE_FILTER, NEW_LISTENER, WAIT_KILLABLE] = [1, 8, 32];
const [RECEIVE, SEND, CONTINUE] = [0xc0502100, 0xc0182101, 1];
const [AT_FDCWD, EXDEV, RENAME_EXCHANGE, POLLIN, PATH_MAX] = [-100, 18, 2, 1, 4096];
/** In the sixth argument, which a rename does not use, this marks one of this process's own. */
const OWN = 0x636f6c69;

const libc = dlopen("libc.so.6", {
  syscall: { args: ["i64", "i64", "i64", "i64", "i64", "i64", "i64"], returns: "i32" },
  __errno_location: { returns: "ptr" },
}).symbols;
const errno = libc.__errno_location() as Pointer;

/** Gives the result, or the error's number negated. */
function syscall(number: number, ...args: (number | NodeJS.TypedArray)[]): number {
  const [a = 0, b = 0, c = 0, d = 0, e = 0, f = 0] = args.map((arg) => (typeof arg === "number" ? arg : ptr(arg)));
  const result = libc.syscall(number, a, b, c, d, e, f);
  return result < 0 ? -read.i32(errno) : result;
}

/** Has each rename of this process's descendants wait for an answer. Gives the descriptor on which they ask. */
function listenForRenames(): number {
  const load = (offset: number): number[] => [0x20, offset];
  const skip = (value: number, ifEqual: number, otherwise: number): number[] => [
    0x15 | (ifEqual << 16) | (otherwise << 24),
    value,
  ];
  const steps = [
    ...[load(4), skip(CALLS.audit, 0, 7)],
    ...[load(0), skip(CALLS.rename, 2, 0), skip(CALLS.renameat, 1, 0), skip(CALLS.renameat2, 0, 3)],
    ...[load(56), skip(OWN, 1, 0)],
    [0x06, 0x7fc00000], // Ask.
    [0x06, 0x7fff0000], // Allow.
  ];
  const filter = new Uint32Array(steps.flat());
  const program = new BigUint64Array([BigInt(steps.length), BigInt(ptr(filter))]);
  const listener = syscall(CALLS.seccomp, SET_MODE_FILTER, NEW_LISTENER | WAIT_KILLABLE, program);
  return listener >= 0 ? listener : syscall(CALLS.seccomp, SET_MODE_FILTER, NEW_LISTENER, program);
}

const rename = (from: string, to: string, flags: number): number =>
  syscall(CALLS.renameat2, AT_FDCWD, Buffer.from(`${from}\0`), AT_FDCWD, Buffer.from(`${to}\0`), flags, OWN);

/** A path that another process has given to the kernel, as this one can reach it. */
function pathIn(pid: number, directory: bigint, address: bigint): string {
  const bytes = Buffer.alloc(PATH_MAX);
  const memory = openSync(`/proc/${pid}/mem`, "r");
  try {
    readSync(memory, bytes, 0, PATH_MAX, address);
  } finally {
    closeSync(memory);
  }
  const path = bytes.toString("utf8", 0, bytes.indexOf(0)).replace(/(?<=.)\/+$/, "");
  const descriptor = Number(BigInt.asIntN(32, directory));
  return `/proc/${pid}/${path.startsWith("/") ? "root" : descriptor === AT_FDCWD ? "cwd" : `fd/${descriptor}`}/${path}`;
}

/** Gives the call's result, or undefined to leave it to the kernel. */
function move(request: Buffer): number | undefined {
  const [pid, call] = [request.readUInt32LE(8), request.readInt32LE(16)];
  const given = [0, 1, 2, 3, 4].map((index) => request.readBigUInt64LE(32 + 8 * index));
  const [cwd, isAt] = [BigInt(AT_FDCWD), call === CALLS.renameat || call === CALLS.renameat2];
  const [fromAt = cwd, fromName = 0n, toAt = cwd, toName = 0n] = isAt ? given : [cwd, given[0], cwd, given[1]];
  const flags = call === CALLS.renameat2 ? Number(BigInt.asIntN(32, given[4] ?? 0n)) : 0;
  const from = pathIn(pid, fromAt, fromName);
  if (flags & RENAME_EXCHANGE || !lstatSync(from).isDirectory()) return undefined;
  const to = pathIn(pid, toAt, toName);
  const result = rename(from, to, flags);
  if (result !== -EXDEV || statSync(from).dev !== statSync(dirname(to)).dev) return result;

  const copy = `${dirname(to)}/.colibri-moving-${process.pid}`;
  const copied = Bun.spawnSync(["cp", "-a", "--", from, copy]).success ? rename(copy, to, flags) : result;
  removeTree(copied === 0 ? from : copy);
  return copied;
}

function answer(listener: number): void {
  const request = Buffer.alloc(80);
  if (syscall(CALLS.ioctl, listener, RECEIVE, request) < 0) return;
  let result: number | undefined;
  try {
    result = move(request);
  } catch {
    // The kernel will say what is wrong with the paths.
  }
  const response = Buffer.alloc(24);
  request.copy(response, 0, 0, 8);
  response.writeInt32LE(result ?? 0, 16);
  response.writeUInt32LE(result === undefined ? CONTINUE : 0, 20);
  syscall(CALLS.ioctl, listener, SEND, response);
}

/**
 * `colibri mover ARGV…` runs a program in a workspace that shares files with others. An overlay made without root
 * refuses to rename a shared directory, which `git mv` and many tools expect to work. This sees each rename, and does
 * such a one by copying.
 */
export async function main(argv: string[]): Promise<number> {
  const listener = listenForRenames();
  // The runner signals the whole tree, and this process must stay until the program has had its say.
  process.on("SIGTERM", () => {});
  const child = Bun.spawn(argv, { stdio: ["inherit", "inherit", "inherit"] });
  const ended = syscall(PIDFD_OPEN, child.pid);
  for (const watched = new Int32Array(4); listener >= 0 && ended >= 0 && (watched[3] ?? 0) >> 16 === 0; ) {
    watched.set([listener, POLLIN, ended, POLLIN]);
    syscall(CALLS.ppoll, watched, 2);
    if (((watched[1] ?? 0) >> 16) & POLLIN) answer(listener);
  }
  return child.exited;
}
