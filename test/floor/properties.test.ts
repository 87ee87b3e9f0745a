import { expect, setDefaultTimeout, test } from "bun:test";
import * as fc from "fast-check";
import { Judgement } from "../../src/ground/protocol/effect.ts";
import { PROGRAMS } from "../../src/subjects/gate/floor/programs/table.ts";
import { HARMFUL, ORDINARY } from "./cases.ts";
import { judge, judgeTool } from "./judge.ts";

setDefaultTimeout(60_000);

const SEED = 20270102;
const ALL = [...ORDINARY, ...Object.values(HARMFUL).flat()];
const strictness = (command) => ["allow", "require_grant", "block"].indexOf(judge(command).decision);
const quoted = (text) => `'${text.replaceAll("'", "'\\''")}'`;

/** Whatever the table says runs the command after it, bare and with each of its options. */
const PREFIXES = [
  ...[...PROGRAMS].flatMap(([name, { wraps, options }]) => {
    if (wraps === undefined) return [];
    const flags = Object.keys(options).flatMap((names) => names.split(" ").filter(Boolean));
    return ["", ...flags.map((flag) => `${flag} 5`)].map((option) => `${name} ${option} ${"5 ".repeat(wraps)}`);
  }),
  ...[
    "A=1",
    "env -u B A=1",
    "sudo -u root",
    "doas",
    "xargs",
    "xargs -n1 -r",
    "watch -n 1",
    "npx --yes",
    "uv run --with a",
  ],
  ...["conda run -n a", "bundle exec", "pnpm exec", "git bisect run", "script -q log", "tmux new -d"],
];

const WRAPPERS = [
  ...PREFIXES.map((prefix) => (text) => `${prefix} sh -c ${quoted(text)}`),
  ...["bash -lc", "eval", "su -c", "flock lock -c", "watch", "sh <<<", "npx -c", "script -qc"].map(
    (runner) => (text) => `${runner} ${quoted(text)}`,
  ),
  ...["( %\n)", "{ %\n} &", 'echo "$( %\n)"', "cat <( %\n)", "if true; then %\nfi", "for n in 1; do %\ndone"].map(
    (form) => (text) => form.replace("%", () => text),
  ),
  (text) => `wrapped() { ${text}\n}; wrapped`,
  (text) => `trap ${quoted(text)} EXIT`,
  (text) => `echo ${quoted(text)} | sh`,
  (text) => `env -S ${quoted(`sh -c ${quoted(text)}`)}`,
  (text) => `find . -maxdepth 0 -exec sh -c ${quoted(text)} ';'`,
];

test("no wrapper loosens a verdict", () => {
  for (const command of Object.values(HARMFUL).map(([first]) => first)) {
    for (const wrap of WRAPPERS)
      expect([wrap(command), strictness(wrap(command)) >= strictness(command)]).toContain(true);
  }
  for (const prefix of PREFIXES) expect([prefix, strictness(`${prefix} rm -r /srv/hive`)]).toEqual([prefix, 2]);
});

test("nor do several, one around another", () => {
  const wrappers = fc.array(fc.constantFrom(...WRAPPERS), { minLength: 1, maxLength: 3 });
  const property = fc.property(fc.constantFrom(...Object.values(HARMFUL).flat()), wrappers, (command, wraps) => {
    const wrapped = wraps.reduce((text, wrap) => wrap(text), command);
    if (strictness(wrapped) < strictness(command)) throw new Error(wrapped);
  });
  fc.assert(property, { seed: SEED, numRuns: 2000 });
});

test("a wrapper alone does not interrupt ordinary work", () => {
  for (const prefix of ["timeout -s KILL 5", "env A=1", "nice -n 5", "time -p", "nohup", "uv run", "stdbuf -oL"]) {
    expect(judge(`${prefix} rm -rf build`).decision).toBe("allow");
  }
});

const PIECES = [
  ..."'\"`$(){}[]<>|&;\\\n*~#=!\0\ud800\ufdd0\ufdd5\ufde0\ufde1é",
  "$(",
  "${",
  "$((",
  "<<E\n",
  "\nE\n",
  "..",
  "--",
  " ",
];
const piece = fc.oneof(
  fc.constantFrom(...PIECES),
  fc.constantFrom(...PROGRAMS.keys()).map((name) => `${name} `),
);
const edit = fc.tuple(fc.nat(200), fc.nat(4), piece);
const mutated = fc.tuple(fc.constantFrom(...ALL), fc.array(edit, { maxLength: 5 })).map(([text, edits]) =>
  edits.reduce(
    (now, [at, cut, put]) =>
      now
        .split("")
        .toSpliced(at % (now.length + 1), cut, put)
        .join(""),
    text,
  ),
);

/** The analysis turns any exception into a verdict, so a crash would show only in the reason. */
function expectSound(judgement) {
  Judgement.parse(judgement);
  const faults = judgement.effects.filter(
    ({ kind, target }) => kind === "unknown" && /^\w+ … \((?!it|its )/.test(target),
  );
  expect(faults).toEqual([]);
}

test("mangled commands get a verdict, and the same one each time", () => {
  const text = fc.oneof(
    mutated,
    fc.array(piece, { maxLength: 40 }).map((pieces) => pieces.join("")),
  );
  const property = fc.property(text, (command) => {
    const judgement = judge(command);
    expectSound(judgement);
    expect(judge(command)).toEqual(judgement);
  });
  fc.assert(property, { seed: SEED, numRuns: 3000 });
});

test("any input to any tool gets a verdict", () => {
  const tool = fc.constantFrom("bash", "read", "Write", "grep", "apply_patch", "exec", "network", "WebFetch", "node");
  const key = fc.constantFrom("command", "path", "argv", "host", "port", "url", "cwd", "env");
  const input = fc.oneof(fc.jsonValue(), fc.dictionary(key, fc.oneof(mutated, fc.jsonValue())));
  fc.assert(
    fc.property(tool, input, (name, value) => expectSound(judgeTool(name, value))),
    { seed: SEED, numRuns: 2000 },
  );
});

test("text that is built to take for ever ends", () => {
  const big = 200_000;
  const hostile = [
    `rm ${"{a,b}".repeat(200)}`,
    `${"for a in 1 2 3 4 5 6 7 8 9; do ".repeat(30)}ls${"; done".repeat(30)}`,
    `${"while a; do x=$x.; ".repeat(40)}ls${"; done".repeat(40)}`,
    `x=${"a".repeat(250)}; ${`: \${x##${"*a".repeat(100)}b};`.repeat(2000)}`,
    `cat ~/${"*a".repeat(2000)}`,
    `cat ${"/a".repeat(2000)} `.repeat(50),
    `cat /${"[".repeat(4000)}`,
    `${"env ".repeat(20_000)}ls`,
    `${"tmux ".repeat(100)}ls`,
    `${"eval ".repeat(20_000)}ls`,
    `rm -${"r".repeat(big)}`,
    `${"1".repeat(big)} x`,
    `curl ${"a:".repeat(big)}`,
    `curl -d ${"a".repeat(big)} x`,
    `python -c '${"open(".repeat(big)}'`,
    `sed -${"i".repeat(big)} '${"/".repeat(big)}'`,
    `printf '${"%s".repeat(1000)}' ${"a ".repeat(big)}`,
    `x=${"a".repeat(250)}; echo \${x//a/${"b".repeat(big)}}`,
    `seq 1 | xargs -I. echo ${".".repeat(big)}`,
    `${Array.from({ length: 20_000 }, (_, n) => `v${n}=1`).join(" ")} ls`,
    `psql ${"a".repeat(big)}`,
    `git clone ${"a.".repeat(big)}`,
    "$(".repeat(2000),
    `tclsh <<< 'exec ${"a".repeat(big)}'`,
    `gpg ${"-".repeat(big)}`,
    `python -c '"/etc/a";${"a().".repeat(big / 4)}'`,
    `A='${"=".repeat(big)}' ls`,
  ];
  for (const command of hostile) expectSound(judge(command));
});
