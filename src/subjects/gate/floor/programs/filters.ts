import { BELOW, FETCHED } from "../text.ts";
import { awk, cut, tr } from "./fields.ts";
import type { Program, Programs } from "./program.ts";
import { followSed } from "./sed.ts";

const PATTERN = "-e --regexp -f --file";
const CONTEXT = "-A -B -C -m --after-context --before-context --context --max-count";

const ALTERED: Program["when"] = { "-o --only-matching -n --line-number -H -b": { prints: "unknown" } };
const grepVariants: Program["when"] = {
  "-l -L --files-with-matches --files-without-match": { prints: "paths" },
  "-c --count": { prints: "name" },
  "-q --quiet": { prints: "nothing" },
};

/** A search whose first operand is its pattern, unless an option gives that. */
const searcher = (values: string, more: Program): Program => ({
  options: { [`-e --regexp ${CONTEXT} ${values}`]: "data", "-f --file": "list", "--pre": "script" },
  operands: ["data", "search"],
  prints: "lines",
  ...more,
  when: { [`${PATTERN} --files`]: { operands: ["search"] }, ...ALTERED, ...more.when, ...grepVariants },
});

const reader = (values: string, more?: Program): Program => ({
  options: { [values]: "data" },
  operands: ["read"],
  ...more,
});

/** Programs that read files or their input, and print something of it. */
export const FILTERS: Programs = {
  "cat tac less more bat": { operands: ["read"], prints: "lines" },
  "head tail": reader("-n -c --lines --bytes", { prints: "lines", when: { "-c --bytes": { prints: "unknown" } } }),
  sort: {
    options: { "-k -t -S -T --key --field-separator": "data", "-o --output": "write", "--compress-program": "script" },
    operands: ["read"],
    prints: "lines",
  },
  shuf: { options: { "-n -i": "data", "-o --output": "write" }, operands: ["read"] },
  uniq: { options: { "-f -s -w": "data" }, operands: ["read", "write"], prints: "lines" },
  "grep egrep fgrep zgrep ggrep": searcher("-d -D --include --exclude --exclude-dir", {
    when: { "-r -R --recursive": { implied: ".", prints: "matches" }, "-h --no-filename": { prints: "unknown" } },
    // With one `--include`, only the files of that name are read.
    rewrite(args) {
      const [only, ...others] = args.filter((arg) => arg.startsWith("--include"));
      const name = others.length === 0 && /^--include=(\*\.\w+)$/.exec(only ?? "")?.[1];
      return name ? args.map((arg) => (arg === "/" ? `/${BELOW}/${name}` : arg)) : args;
    },
  }),
  "rg ag ack": searcher("-g -t -T -r -j -M --glob --type --replace --max-depth", {
    when: { "--files": { prints: "paths" } },
    also: (call, { operands }) =>
      operands.length < 2 && !call.streams.input ? void call.path("search", ".") : undefined,
  }),
  "wc cksum md5sum sha1sum sha256sum sha512sum shasum": { operands: ["list"], prints: "name" },
  "nl od hexdump strings rev fold fmt expand column paste join comm cmp pr look": { operands: ["read"] },
  "diff sdiff": { options: { "-x -I -U --exclude --label": "data" }, operands: ["search"] },
  cut: reader("-b -c -d -f --delimiter --fields", { also: cut }),
  tr: { operands: ["data"], also: tr },
  iconv: { options: { "-f -t": "data", "-o --output": "write" }, operands: ["read"] },
  sd: { operands: ["data", "data", "edit"] },
  "jq yq": { operands: ["data", "read"], when: { "-i --inplace --in-place": { operands: ["data", "edit"] } } },
  "base64 base32 basenc uudecode": reader("-w --wrap", { when: { "-d -D --decode": { prints: "fetched" } } }),
  xxd: { options: { "-c -g -l -s": "data" }, operands: ["read", "write"], when: { "-r": { prints: "fetched" } } },
  openssl: {
    options: { "-in -key -inkey": "read", "-out -keyout": "write", "-connect": "url" },
    prints: "fetched",
    also(call, options) {
      if (call.args.includes("-d")) call.shell.store(call.path("write", options.values("-out")[0] ?? ""), FETCHED);
    },
    verbs: { "rand dgst version": { prints: "name" } },
  },
  "sed gsed": {
    // BSD's `-i ''` takes the suffix as a word of its own, and GNU's `-i.bak` has it attached.
    rewrite: (args) =>
      args
        .filter((arg, index) => arg !== "" || args[index - 1] !== "-i")
        .map((arg) => arg.replace(/^(-[nErsuz]*i).+/s, "$1")),
    options: { "-e --expression -f --file -l": "data" },
    operands: ["data"],
    also(call, options) {
      const given = options.has("-e --expression -f --file");
      const scripts = given ? options.values("-e --expression") : options.operands.slice(0, 1);
      followSed(call, scripts.join("\n"));
      const role = options.has("-i -I --in-place") ? "edit" : "read";
      for (const file of options.operands.slice(given ? 0 : 1)) call.use(role, file);
    },
  },
  "awk gawk mawk nawk": {
    options: { "-F -v -i --include": "data", "-f --file": "list", "-e --source": "code" },
    operands: ["code", "read"],
    when: { "-f --file -e --source": { operands: ["read"] }, "-i --include": { operands: ["code", "edit"] } },
    also: awk,
  },
};
