import { existsSync, mkdirSync, readFileSync, readSync, writeFileSync, writeSync } from "node:fs";
import { basename, dirname } from "node:path";
import { givenIn, lfsOidIn, lfsPath, POINTER_BYTES } from "../../../ground/host/given.ts";
import { git } from "./git.ts";

const PACKET_BYTES = 65_516;

function readBytes(length: number): Buffer {
  const bytes = Buffer.alloc(length);
  for (let done = 0; done < length; ) {
    const read = readSync(0, bytes, done, length - done, null);
    if (read === 0) process.exit(0);
    done += read;
  }
  return bytes;
}

/** Reads git's packets up to a flush. */
function receive(): Buffer {
  const packets: Buffer[] = [];
  for (;;) {
    const length = Number.parseInt(String(readBytes(4)), 16);
    if (length === 0) return Buffer.concat(packets);
    packets.push(readBytes(length - 4));
  }
}

function send(...parts: (string | Buffer)[]): void {
  const write = (bytes: Buffer): void => {
    for (let done = 0; done < bytes.length; ) done += writeSync(1, bytes, done);
  };
  for (const part of parts.map((one) => Buffer.from(one))) {
    for (let at = 0; at < part.length; at += PACKET_BYTES) {
      const packet = part.subarray(at, at + PACKET_BYTES);
      write(Buffer.concat([Buffer.from((packet.length + 4).toString(16).padStart(4, "0")), packet]));
    }
  }
  write(Buffer.from("0000"));
}

const oidIn = (bytes: Buffer): string | undefined =>
  bytes.length < POINTER_BYTES ? lfsOidIn(String(bytes)) : undefined;

/** `colibri lfs-filter OBJECTS` is git's filter for LFS files. Their content comes from the mirror, and never from a server. */
export async function main([objects = ""]: string[]): Promise<number> {
  const stored = (oid: string): string | undefined =>
    [givenIn(objects), ".git"].map((root) => lfsPath(root, oid)).find(existsSync);
  const smudge = (pointer: Buffer): Buffer => {
    const oid = oidIn(pointer);
    const path = oid && stored(oid);
    return path ? readFileSync(path) : pointer;
  };
  const clean = (content: Buffer): Buffer | string => {
    if (content.length === 0 || oidIn(content)) return content;
    const oid = Bun.SHA256.hash(content, "hex");
    if (!stored(oid)) {
      mkdirSync(dirname(lfsPath(".git", oid)), { recursive: true });
      writeFileSync(lfsPath(".git", oid), content);
    }
    return `version https://git-lfs.github.com/spec/v1\noid sha256:${oid}\nsize ${content.length}\n`;
  };
  receive();
  send("git-filter-server\n", "version=2\n");
  receive();
  send("capability=clean\n", "capability=smudge\n");
  for (;;) {
    const convert = String(receive()).startsWith("command=smudge") ? smudge : clean;
    const converted = convert(receive());
    send("status=success\n");
    send(converted);
    send();
  }
}

/** A commit that carries the LFS objects which were made here, and which these commits point to. */
export function lfsCommit(revisions: string[]): string | undefined {
  if (!existsSync(".git/lfs/objects")) return undefined;
  const small = git([
    "rev-list",
    "--objects",
    "--no-object-names",
    `--filter=blob:limit=${POINTER_BYTES}`,
    ...revisions,
  ]);
  const texts = small && git(["cat-file", "--batch"], `${small}\n`);
  const paths = [...new Set(texts.match(/(?<=^oid sha256:)[0-9a-f]{64}/gm))].map((oid) => lfsPath(".git", oid));
  const entries = paths
    .filter(existsSync)
    .map((path) => `100644 blob ${git(["hash-object", "-w", "--no-filters", path])}\t${basename(path)}\n`);
  return entries.length > 0 ? git(["commit-tree", git(["mktree"], entries.join(""))], "LFS objects\n") : undefined;
}
