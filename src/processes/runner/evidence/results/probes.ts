// Most runners name the tests that pass only when asked to. These files ask, whatever script starts the runner.

/** Sourced before the check, and again by each shim, since a script may have replaced one of the variables. */
const VARIABLES = `
case "$NODE_OPTIONS" in *"$COLIBRI_PROBES"*) ;; *) export NODE_OPTIONS="$NODE_OPTIONS --require \\"$COLIBRI_PROBES/node.cjs\\"" ;; esac
case "$PYTHONPATH" in *"$COLIBRI_PROBES"*) ;; *) export PYTHONPATH="\${PYTHONPATH:+$PYTHONPATH:}$COLIBRI_PROBES/python" ;; esac
`;

/** `sh start.sh PROBES COMMAND`. pytest expands $COLIBRI_PROCESS itself, so each of its runs has its own report. */
const START = `
export COLIBRI_PROBES="$1" COLIBRI_RESULTS="$TMPDIR/colibri-results"
mkdir -p "$COLIBRI_RESULTS/bin"
${VARIABLES}
export GOFLAGS="\${GOFLAGS:-$(sed -n 's/^GOFLAGS=//p' "$HOME/.config/go/env" "$HOME/Library/Application Support/go/env" 2>/dev/null)} -v"
export PYTEST_ADDOPTS="$PYTEST_ADDOPTS '--junitxml=$COLIBRI_RESULTS/pytest-\\$COLIBRI_PROCESS.xml'"
for program in node python python3 cargo; do
  ! command -v $program >/dev/null || ln -s "$COLIBRI_PROBES/shim" "$COLIBRI_RESULTS/bin/$program"
done
PATH="$COLIBRI_RESULTS/bin:$PATH" exec /bin/sh -c "$2"
`;

/** Stands in for a program, and runs the one that comes after it on PATH. */
const SHIM = `#!/bin/sh
program=\${0##*/}
if [ -n "$COLIBRI_PROBES" ]; then ${VARIABLES} fi
if [ "$program $1" = "cargo test" ]; then
  for word do
    shift
    case "$word" in -q | --quiet) ;; *) set -- "$@" "$word" ;; esac
  done
fi
after=\${PATH##*/colibri-results/bin:}
# A version manager looks on PATH for the system's program, and would find this one again for ever.
[ "$COLIBRI_SHIMMED" != "$program $# \${#1}" ] || PATH=$after
export COLIBRI_SHIMMED="$program $# \${#1}"
exec "$(PATH=$after command -v "$program")" "$@"
`;

const PYTHON = `
import importlib.machinery, os, sys

os.environ["COLIBRI_PROCESS"] = str(os.getpid())


class Verbose:
    """Makes unittest name each test, once something imports it."""

    def find_spec(self, name, path=None, target=None):
        if name != "unittest.runner":
            return None
        spec = importlib.machinery.PathFinder.find_spec(name, path)
        if spec is None:
            return None
        load = spec.loader.exec_module

        def exec_module(module):
            load(module)
            run = module.TextTestRunner.run

            def verbosely(runner, tests):
                if runner.stream.stream in (sys.__stderr__, sys.__stdout__):
                    runner.verbosity = max(runner.verbosity, 2)
                return run(runner, tests)

            module.TextTestRunner.run = verbosely

        spec.loader.exec_module = exec_module
        return spec


sys.meta_path.insert(0, Verbose())

# This file hides any other of its name.
other = importlib.machinery.PathFinder.find_spec(
    "sitecustomize", [entry for entry in sys.path if entry != os.path.dirname(__file__)]
)
if other:
    import importlib.util

    other.loader.exec_module(importlib.util.module_from_spec(other))
`;

/** Loaded into every Node process. Jest loads it a second time, as the processor of its results. */
const NODE = String.raw`
const fs = require("fs"), path = require("path");
const report = path.join(process.env.COLIBRI_RESULTS || "", "node-" + process.pid);
const record = (names, status) => fs.appendFileSync(report + ".jsonl", JSON.stringify([names, status]) + "\n");
const near = (file) => (file ? path.relative(process.cwd(), file) : "");

module.exports = (all) => {
  for (const { testFilePath, testExecError, testResults } of all.testResults) {
    if (testExecError) record([near(testFilePath)], "broken");
    for (const { ancestorTitles, title, status } of testResults) {
      record([near(testFilePath), ...ancestorTitles, title], /^(passed|failed)$/.test(status) ? status : "skipped");
    }
  }
  return all;
};

function ask(...words) {
  const end = process.argv.indexOf("--");
  process.argv.splice(end < 0 ? process.argv.length : end, 0, ...words);
}

function listenToMocha(script) {
  const { Runner } = require(require.resolve("mocha", { paths: [path.dirname(script)] }));
  const { emit } = Runner.prototype;
  Runner.prototype.emit = function (event, test, ...rest) {
    const status = { pass: "passed", fail: "failed", pending: "skipped" }[event];
    if (status) record([near(test.file), ...test.titlePath()], status);
    return emit.call(this, event, test, ...rest);
  };
}

try {
  const script = process.env.COLIBRI_RESULTS && require("worker_threads").isMainThread && fs.realpathSync(process.argv[1]);
  if (/\/jest(-cli)?\/bin\/jest\.js$/.test(script)) ask("--testResultsProcessor=" + __filename);
  if (/\/vitest\/vitest\.mjs$/.test(script)) ask("--reporter=default", "--reporter=junit", "--outputFile.junit=" + report + ".xml");
  if (/\/mocha\/(bin\/_?mocha|lib\/cli\/cli)(\.[cm]?js)?$/.test(script)) listenToMocha(script);
} catch {}
`;

/** By their path in the directory that holds them. */
export const PROBES: Record<string, string> = {
  "start.sh": START,
  shim: SHIM,
  "node.cjs": NODE,
  "python/sitecustomize.py": PYTHON,
};

/** The argv that runs a check with both of its streams in one, and with the probes in `directory` if that is given. */
export function checkArgv(command: string, directory?: string): string[] {
  const inner = directory ? [`${directory}/start.sh`, directory, command] : ["-c", command];
  return ["/bin/sh", "-c", 'exec /bin/sh "$@" 2>&1', "sh", ...inner];
}

/** The lines that only the probes bring out. They would push a failure out of the end of the output. */
export const ASKED_FOR = /^(=== (RUN|PAUSE|CONT|NAME) | *--- PASS: |(test \S+|\w+ \([\w.]+\)) \.\.\. ok$)/;
