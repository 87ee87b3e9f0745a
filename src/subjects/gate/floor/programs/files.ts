import { posix } from "node:path";
import type { Call } from "../shell/call.ts";
import type { Options } from "../shell/options.ts";
import { BELOW, isOpen, lastName, NAME } from "../text.ts";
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
  gio: { verbs: { "trash remove": { operands: ["purge"] } } },
  "black isort autopep8 yapf prettier gofmt goimports rustfmt clang-format": {
    options: { "--config --style --settings-path": "list" },
    when: { "--check --diff -l -d": { also: undefined } },
    also(call, { operands }) {
      for (const path of operands) mayWrite(call, path);
    },
  },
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
