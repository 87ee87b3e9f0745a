import type { Call } from "../shell/call.ts";
import type { Options } from "../shell/options.ts";
import { followSetting } from "../shell/settings.ts";
import { assign } from "../shell/state.ts";
import { asLines, UNKNOWN } from "../text.ts";
import { CLEARS_HOME, type Program, type Programs, wrapper } from "./program.ts";
import { takeScriptAtItsWord } from "./signs.ts";

/** Runs the command that follows any `NAME=value` words. */
function withEnvironment(call: Call, options: Options): string {
  let { state } = call;
  if (options.has("-i --ignore-environment") || options.operands[0] === "-") state = { ...state, exported: new Set() };
  for (const name of options.values("-u --unset")) state = assign(state, name, "");
  const command = options.operands.slice(options.operands[0] === "-" ? 1 : 0);
  // The text of a file stands for its assignments, as in `env $(cat .env) npm test`.
  while (/^([^=/]+=|[\ufdd2\ufdd3]+$)/.test(command[0] ?? "")) {
    const [name = "", ...value] = (command.shift() ?? "").split("=");
    call.shell.spend(state.variables.size * 10);
    followSetting(call, name, value.join("="));
    state = assign(state, name, value.join("="), true);
  }
  call.state = state;
  const split = options.values("-S --split-string");
  if (split.length === 0) call.run(command);
  else call.script(`env ${split.join(" ").replaceAll("\\_", " ")} "$@"`, ["env", ...command]);
  return command.length + split.length > 0 ? "" : UNKNOWN;
}

function shell(call: Call, options: Options): string {
  const operands = options.operands.slice(options.operands[0] === "-" ? 1 : 0);
  const [first, ...rest] = operands;
  const startup = call.state.variables.get("BASH_ENV");
  if (startup) call.script(call.code(startup));
  if (options.has("-c --command")) {
    for (const text of [...options.values("--command"), first ?? ""])
      call.script(text, rest.length > 0 ? rest : ["sh"]);
  } else if (options.has("--version --help")) return UNKNOWN;
  else if (first === undefined || options.has("-s"))
    call.script(call.streams.input || UNKNOWN, ["sh", ...operands], "");
  else if (!options.has("-n") || call.args.includes("+n")) {
    takeScriptAtItsWord(call, first);
    call.script(call.code(first), operands);
  }
  return "";
}

/** Its operands, joined, are shell text. */
const joining = (values: string): Program => ({
  inOrder: true,
  options: { [values]: "data" },
  operands: ["data"],
  also(call, { operands }) {
    call.script(operands.join(" "));
    if (operands.length > 1) call.run(operands);
  },
});

/** Each operand may be shell text, or begin a command. */
const multiplexer: Program = {
  rewrite: () => [],
  also(call) {
    for (const [index, arg] of call.args.entries()) {
      if (/\s/.test(arg)) call.script(arg);
      else if (/^[a-z/]/.test(arg) && index < 16) call.run(call.args.slice(index));
    }
  },
};

/** Programs that run another. */
export const WRAPPERS: Programs = {
  "sh bash dash ash zsh ksh mksh rbash fish csh tcsh yash nu xonsh elvish": {
    inOrder: true,
    rewrite: (args) => args.map((arg, index) => (index < 4 ? arg.replace(/^\+(?=[a-zA-Z]+$)/, "-") : arg)),
    options: { "-o -O": "data", "--rcfile --init-file": "list" },
    operands: ["data"],
    also: shell,
  },
  "env genv cross-env": {
    inOrder: true,
    options: { "-u --unset -S --split-string -a --argv0 -P": "data", "-C --chdir": "chdir" },
    operands: ["data"],
    also: withEnvironment,
  },
  "sudo doas pkexec mdo run0 gosu dzdo pfexec sudo-rs": {
    inOrder: true,
    effect: "change_host",
    options: { "-u -g -h -p -C -r -t -T -U --user --group": "data", "-D --chdir": "chdir" },
    operands: ["data"],
    also: withEnvironment,
  },
  "su runuser sg": { effect: "change_host", options: { "-c --command": "script" } },
  "chroot jexec": wrapper("-u -U --userspec", 1, { effect: "change_host" }),
  "nsenter unshare systemd-run setpriv": wrapper("-t -u -p --target --unit", 0, { effect: "change_host" }),
  command: wrapper("", 0, {
    when: {
      "-v -V": { wraps: undefined, also: (_call, { operands }) => asLines(operands.map((name) => `/usr/bin/${name}`)) },
    },
  }),
  "builtin nohup setsid busybox toybox chronic unbuffer fakeroot eatmydata caffeinate noglob nocorrect valgrind":
    wrapper(),
  "proxychains torsocks tsocks firejail prlimit setarch numactl dbus-run-session rlwrap k3s microk8s shx": wrapper(),
  ccache: wrapper("", 0, { when: { "-C --clear": CLEARS_HOME } }),
  sshpass: wrapper("-p -f -d"),
  "nix-shell nodemon": { options: { "--run --command -x --exec": "script" } },
  exec: wrapper("-a"),
  time: wrapper("-f --format", 0, { options: { "-o --output": "write" } }),
  "timeout gtimeout": wrapper("-k -s --kill-after --signal", 1),
  nice: wrapper("-n --adjustment"),
  ionice: wrapper("-c -n --class --classdata"),
  stdbuf: wrapper("-i -o -e --input --output --error"),
  "chrt taskset faketime": wrapper("", 1),
  "strace ltrace truss": wrapper("-e -s -p -u -E -P", 0, { options: { "-o": "write" } }),
  "xvfb-run": wrapper("-n -s -f -e -w --server-args --server-num"),
  "dotenv daemon": wrapper("-e -f -p -u"),
  flock: wrapper("-w -E --timeout --wait", 1, {
    operands: ["write"],
    also(call, { operands: [, flag, text] }) {
      if (flag === "-c" || flag === "--command") call.script(text ?? "");
    },
  }),
  script: {
    options: { "-c --command": "script" },
    operands: ["write", "data"],
    also: (call, { operands }) => call.run(operands.slice(1)),
  },
  watch: joining("-n --interval"),
  entr: joining(""),
  watchexec: joining("-e -w -i --exts --watch --ignore"),
  "hyperfine concurrently pee": {
    options: { "-w -r --warmup --runs": "data", "-p --prepare": "script" },
    operands: ["script"],
  },
  "tmux screen": multiplexer,
};
