import { posix } from "node:path";
import type { Call } from "../shell/call.ts";
import type { Options } from "../shell/options.ts";
import { BELOW, FETCHED, isOpen, lastName, NAME } from "../text.ts";
import { escapes } from "./other.ts";
import type { Program, Programs } from "./program.ts";
import { mayWrite } from "./signs.ts";

const TARGET = "-t --target-directory";
const SQL_OUTPUT =
  /(?:\.(?:output|once|save|backup|clone) |(?:attach(?: database)?|vacuum into) '|writefile\(')([^\s']+)/gi;

/** Each source, with every path that it may arrive at. Whether the last operand is a directory is not known. */
function transfers(options: Options): { sources: string[]; target: string; arrivals(source: string): string[] } {
  const [directory] = options.values(TARGET);
  const given = directory === undefined && options.operands.length > 1;
  const sources = given ? options.operands.slice(0, -1) : options.operands;
  const target = given ? (options.operands.at(-1) ?? ".") : (directory ?? ".");
  const isDirectory = !given || sources.length > 1 || /(^|\/)\.{0,2}$/.test(target) || target === "/tmp";
  const inside = (source: string): string => `${target}/${isOpen(lastName(source)) ? NAME : lastName(source)}`;
  return { sources, target, arrivals: (source) => (isDirectory ? [inside(source)] : [target, inside(source)]) };
}

function copy(call: Call, options: Options, moves: boolean): void {
  const { places } = call.shell.effects;
  const { sources, target, arrivals } = transfers(options);
  const written = call.path("write", target).map((path) => places.placeOf(path));
  for (const source of sources) {
    const keepsLinks = moves || options.has("-a -d -P -r -R");
    const link = keepsLinks && !source.endsWith("/") ? places.linkAt(call.resolve(source, false) ?? "") : undefined;
    const text = link === undefined || options.has("-L -H --dereference") ? call.read(source, "search") : "";
    if (moves) call.path("delete", source);
    if (/^\/dev\/(std(out|err)|tty|fd\/)/.test(target)) call.streams.output.push(text);
    for (const arrival of arrivals(source)) {
      const path = call.resolve(arrival);
      if (path === undefined) continue;
      if (!written.includes(places.placeOf(path))) call.path("write", arrival);
      if (link !== undefined) places.addLink(path, link);
      // A program is the same under any name.
      else call.shell.store([path], /^(\/usr(\/local)?)?\/s?bin\/[\w.]+$/.test(source) ? `${source} "$@"` : text);
    }
  }
}

function link(call: Call, options: Options): void {
  const { sources, arrivals } = transfers(options);
  const symbolic = options.has("-s --symbolic");
  for (const source of sources) {
    // A hard link is a second name through which the file can be read and changed.
    if (!symbolic) call.use("edit", source);
    for (const path of call.path("replace", arrivals(source)[0] ?? ".")) {
      const target = symbolic && !options.has("-r --relative") ? source : call.absolute(source);
      call.shell.effects.places.addLink(path, target);
    }
  }
}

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

const copier = (moves: boolean, values = ""): Program => ({
  options: { [`${TARGET} -S --suffix ${values}`]: "data" },
  operands: ["data"],
  prints: "nothing",
  also(call, options) {
    if (call.name === "install" && options.has("-d")) for (const path of options.operands) call.use("write", path);
    else if (call.name === "cp" && options.has("-s -l --symbolic-link --link")) link(call, options);
    else copy(call, options, moves);
  },
});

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

export const FILES: Programs = {
  rm: { operands: ["delete"], prints: "nothing", when: { "-r -R --recursive": { operands: ["purge"] } } },
  "rmdir unlink": { operands: ["delete"], prints: "nothing" },
  "rimraf trash trash-put trash-cli send2trash srm wipe del-cli": { operands: ["purge"] },
  shred: { options: { "-n -s --iterations --size": "data" }, operands: ["write"] },
  "mkdir mkfifo": { options: { "-m --mode": "data" }, operands: ["write"], prints: "nothing" },
  touch: { options: { "-d -t --date": "data", "-r --reference": "list" }, operands: ["write"], prints: "nothing" },
  "truncate fallocate": {
    options: { "-s -l -o --size --length": "data", "-r --reference": "list" },
    operands: ["write"],
  },
  // A mode such as `-w` looks like an option, so every operand is taken for a path unless it reads as a mode.
  chmod: {
    operands: ["data"],
    prints: "nothing",
    also(call, { operands }) {
      for (const path of operands) if (!/^([0-7]+|[ugoa]*[-+=][rwxXst,ugoa+=-]*)$/.test(path)) call.use("write", path);
    },
  },
  "chown chgrp chflags chcon": { operands: ["data", "write"], when: { "--reference": { operands: ["write"] } } },
  "chattr setfattr xattr dos2unix unix2dos strip nano": { operands: ["write"] },
  setfacl: { options: { "-m -x --modify --remove --set": "data" }, operands: ["write"] },
  rename: { operands: ["data", "write"] },
  "cp ditto": copier(false),
  "mv mmv": copier(true),
  install: copier(false, "-m -o -g --mode --owner --group"),
  "ln link": { options: { [`${TARGET} -S --suffix`]: "data" }, operands: ["data"], prints: "nothing", also: link },
  "tee sponge": {
    operands: ["data"],
    prints: "lines",
    also(call, options) {
      for (const file of options.operands) {
        call.shell.store(call.path("write", file), call.streams.input, options.has("-a --append"));
      }
    },
  },
  "dd dcfldd": {
    operands: ["data"],
    also(call, { operands }) {
      const named = (key: string): string[] => operands.filter((arg) => arg.startsWith(key)).map((arg) => arg.slice(3));
      const text =
        named("if=")
          .map((file) => call.read(file))
          .join("") || call.streams.input;
      for (const file of named("of=")) call.shell.store(call.path("write", file), text);
      return named("of=").length > 0 ? "" : text;
    },
  },
  mktemp: {
    options: { "-p --suffix": "data" },
    operands: ["data"],
    also(call, options) {
      const [template] = options.operands;
      const inTemp = template === undefined || options.has("-t --tmpdir");
      const [directory = inTemp ? call.shell.effects.places.temp : ""] = options.values("-p --tmpdir");
      const path = posix.join(directory, `${template ?? "tmp."}${NAME}`);
      call.use("write", path);
      return `${path}\n`;
    },
  },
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
  gio: { verbs: { "trash remove": { operands: ["purge"] } } },
  "black isort autopep8 yapf prettier gofmt goimports rustfmt clang-format": {
    options: { "--config --style --settings-path": "list" },
    when: { "--check --diff -l -d": { also: undefined } },
    also(call, { operands }) {
      for (const path of operands) mayWrite(call, path);
    },
  },
  "gzip bzip2 xz zstd lz4 compress": compressor,
  "zcat bzcat xzcat zstdcat": { operands: ["read"], prints: "fetched" },
  "gunzip bunzip2 unxz unzstd": { ...compressor, prints: "fetched" },
  "split csplit": { options: { "-a -b -C -l -n -f": "data" }, operands: ["read", "write"] },
  "sqlite3 sqlite duckdb": {
    options: { "-cmd -separator -init": "data" },
    operands: ["write", "data"],
    also(call) {
      escapes(call);
      for (const [, file] of `${call.line}\n${call.streams.input}`.matchAll(SQL_OUTPUT)) mayWrite(call, file);
    },
  },
  "ls dir vdir": {
    options: { "-I --ignore -w": "data" },
    operands: ["data"],
    also(call, { operands }) {
      // Listing what a search has found tells no more than the search did.
      for (const path of operands) call.use("list", path.split(BELOW)[0] ?? path);
      return [...operands, NAME, ""].join("\n");
    },
  },
  "du tree stat file df": { options: { "-I -L -P -c --format": "data" }, operands: ["list"] },
  "ssh-keygen": {
    options: { "-f -t -b -C -N -P -R -F -E -m -I -n -V -O -Y": "data", "-s": "read" },
    also(call, options) {
      const usual = options.has("-R -F -H") ? "known_hosts" : "id_ed25519";
      const [file = options.has("-A") ? "/etc/ssh" : `${call.shell.effects.places.home}/.ssh/${usual}`] =
        options.values("-f");
      call.use(options.has("-l -y -e -F -L -B -Q") ? "read" : "write", file);
    },
  },
  "ssh-agent dircolors": { prints: "setup" },
};
