import type { Call } from "../shell/call.ts";
import type { Options } from "../shell/options.ts";
import { BELOW, FETCHED } from "../text.ts";
import type { Program, Programs } from "./program.ts";

/** What comes out of a downloaded archive is downloaded too, whatever its name. */
function unpack(call: Call, archive: string, directory = "."): string | undefined {
  const paths = call.path("write", directory).map((path) => `${path}/${BELOW}`);
  if (!archive.includes(FETCHED)) return undefined;
  call.shell.store(paths, FETCHED);
  return FETCHED;
}

function tar(call: Call, options: Options): string | undefined {
  const archives = options.values("-f --file");
  const directories = options.values("-C --directory");
  for (const arg of call.args) if (/^--checkpoint-action=exec=/.test(arg)) call.script(arg.replace(/^.*?exec=/, ""));
  if (options.has("-x --extract --get")) {
    const text = (archives.length > 0 ? archives : ["-"]).map((archive) => call.read(archive)).join("");
    if (options.has("-P --absolute-names")) call.effect("unknown");
    return (directories.length > 0 ? directories : ["."]).map((directory) => unpack(call, text, directory))[0];
  }
  if (!options.has("-c -r -u -A --create --append --update --delete")) return undefined;
  const written = archives.filter((archive) => archive !== "-").flatMap((archive) => call.path("write", archive));
  for (const directory of directories) call.use("chdir", directory);
  const text = options.operands.map((path) => call.read(path, "search")).join("");
  if (options.has("--remove-files")) for (const path of options.operands) call.use("purge", path);
  call.shell.store(written, text);
  return written.length > 0 ? "" : text;
}

const compressor: Program = {
  options: { "-S --suffix": "data" },
  operands: ["edit"],
  also(call, { operands }) {
    for (const file of operands) {
      const [packed, plain] = [call.resolve(file), call.resolve(file.replace(/\.\w+$/, ""))];
      if (packed && plain && call.shell.written(packed)?.includes(FETCHED)) call.shell.store([plain], FETCHED);
    }
  },
  when: {
    "-c --stdout -l --list -t --test": { operands: ["read"] },
    "-d --decompress": { prints: "fetched" },
  },
};

export const ARCHIVERS: Programs = {
  "tar gtar bsdtar": {
    rewrite([first = "", ...rest]) {
      if (first.startsWith("-")) return [first, ...rest];
      // In the old style the letters come first, and their values follow in the same order.
      const letters = [...first.slice(0, 32)].flatMap((letter) => [
        `-${letter}`,
        ...("fCTXIb".includes(letter) ? rest.splice(0, 1) : []),
      ]);
      return [...letters, ...rest];
    },
    options: {
      "-f --file -C --directory -b --exclude --transform --strip-components": "data",
      "-T --files-from -X --exclude-from": "list",
      "-I --use-compress-program --to-command": "script",
    },
    also: tar,
  },
  zip: {
    options: { "-x -i -P": "data" },
    operands: ["write", "search"],
    when: { "-m --move": { operands: ["write", "purge"] } },
  },
  "7z 7za rar": {
    rewrite: (args) => args.map((arg) => arg.replace(/^-o/, "--to=")),
    options: { "--to": "write" },
    verbs: { "a u d": { operands: ["write", "search"] } },
  },
  unzip: {
    options: { "-d -x -P": "data" },
    operands: ["list", "data"],
    also: (call, options) =>
      options.has("-l -p -t -Z")
        ? undefined
        : unpack(call, call.read(options.operands[0] ?? "-"), options.values("-d")[0]),
  },
  cpio: {
    options: { "-D --directory": "chdir", "-F -I --file": "read", "-O": "write", "-H -R --format": "data" },
    when: {
      "-i --extract": { also: (call) => unpack(call, call.texts.join("") + call.streams.input) },
      "-p --pass-through": { operands: ["write"] },
    },
  },
  pax: {
    when: { "-r": { also: (call, options) => unpack(call, "", options.has("-w") ? options.operands.at(-1) : ".") } },
  },
  ar: { verbs: { "r rc rcs d q": { operands: ["write", "list"] } } },
  // Python's modules.
  "tarfile zipfile": {
    when: { "-e --extract": { operands: ["read", "write"] }, "-c --create": { operands: ["write", "search"] } },
  },
  "gzip bzip2 xz zstd lz4 compress": compressor,
  "zcat bzcat xzcat zstdcat": { operands: ["read"], prints: "fetched" },
  "gunzip bunzip2 unxz unzstd": { ...compressor, prints: "fetched" },
};
