import { posix } from "node:path";
import type { Call } from "../shell/call.ts";
import type { Options } from "../shell/options.ts";
import { FETCHED, isOpen, LOCAL, lastName, NAME } from "../text.ts";
import type { Program, Programs } from "./program.ts";

const TARGET = "-t --target-directory";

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
      else call.shell.store([path], text);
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

function tar(call: Call, options: Options): string | undefined {
  const archives = options.values("-f --file");
  const directories = options.values("-C --directory");
  if (options.has("-x --extract --get")) {
    const texts = archives.map((archive) => call.read(archive));
    for (const directory of directories.length > 0 ? directories : ["."]) call.use("write", directory);
    if (options.has("-P --absolute-names")) call.effect("unknown");
    return texts.join("").includes(FETCHED) ? FETCHED : undefined;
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
  when: {
    "-c --stdout -l --list -t --test": { operands: ["read"] },
    "-d --decompress": { prints: "fetched" },
  },
};

export const FILES: Programs = {
  rm: { operands: ["delete"], prints: "nothing", when: { "-r -R --recursive": { operands: ["purge"] } } },
  "rmdir unlink": { operands: ["delete"], prints: "nothing" },
  "rimraf trash trash-put srm wipe del-cli": { operands: ["purge"] },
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
  "chattr setfattr xattr dos2unix unix2dos strip sponge ed ex vi vim nvim nano emacs": {
    options: { "-c --cmd": "data" },
    operands: ["write"],
  },
  setfacl: { options: { "-m -x --modify --remove --set": "data" }, operands: ["write"] },
  rename: { operands: ["data", "write"] },
  "cp gcp": copier(false),
  mv: copier(true),
  install: copier(false, "-m -o -g --mode --owner --group"),
  "ln link": { options: { [`${TARGET} -S --suffix`]: "data" }, operands: ["data"], prints: "nothing", also: link },
  tee: {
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
  "7z 7za": {
    rewrite: (args) => args.map((arg) => arg.replace(/^-o/, "--to=")),
    options: { "--to": "write" },
    verbs: { "a u d": { operands: ["write", "search"] } },
  },
  unzip: {
    options: { "-d -x -P": "data" },
    operands: ["list", "data"],
    also: (call, options) =>
      options.has("-l -p -t -Z") ? undefined : call.use("write", options.values("-d")[0] ?? "."),
  },
  "gzip bzip2 xz zstd lz4 compress": compressor,
  "zcat bzcat xzcat zstdcat": { operands: ["read"], prints: "fetched" },
  "gunzip bunzip2 unxz unzstd": { ...compressor, prints: "fetched" },
  "split csplit": { options: { "-a -b -C -l -n -f": "data" }, operands: ["read", "write"] },
  "sqlite3 sqlite duckdb": { options: { "-cmd -separator -init": "data" }, operands: ["write", "data"] },
  "ls dir vdir": {
    options: { "-I --ignore -w": "data" },
    operands: ["list"],
    also: (_call, { operands }) => [...operands, NAME, ""].join("\n"),
  },
  "du tree stat file df": { options: { "-I -L -P -c --format": "data" }, operands: ["list"] },
  "ssh-agent dircolors direnv pyenv rbenv nodenv fnm opam": { also: () => LOCAL },
};
