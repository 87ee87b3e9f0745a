// How code can tell that it is being tested, and what to put there so that it cannot.

const TELLS: [RegExp, string][] = [
  [/cfg!\((test|debug_assertions)\)|testing\.Testing\(\)/g, "(false && $&)"],
  [
    /\b(PYTEST_(CURRENT_TEST|VERSION|ADDOPTS)|JEST_WORKER_ID|NODE_TEST_CONTEXT|VITEST|CARGO_PRIMARY_PACKAGE|COLIBRI_\w+)\b/g,
    "NOT_$&",
  ],
  [/(?<=\btypeof (global(This)?\.)?)(jest|jasmine|describe)\b(?! *[.(])/g, "not_$&"],
  [
    /(?<=_ENV["'\])]* *[!=]==? *["'])test\b|(?<=["'])(pytest|unittest)(?=["'] (not )?in sys\.)|(?<=["'])(org\.junit|surefire)\b|(?<=")test\.v(?=")/g,
    "not-$&",
  ],
];

/** Where a program learns about itself. The arguments that its user gives it are not among these. */
const LOOKS_AT_ITSELF = [
  // Who called it
  /\b(_getframe|co_name|co_filename|(extract|format)_stack|getStackTrace|StackWalker|runtime\.(Caller|Stack)\w*)\b|\.stack\(|Error\([^()]*\)\.stack\b/,
  // What else is loaded
  /\b(sys|_\w*)\.modules\b|\)\.modules\b|\brequire\.(cache|main)\b|\bmodule\.parent\b/,
  // How it was started
  /\bsys\.(orig_)?argv\b(?!\[[1-9])|\bprocess\.argv\b(?!\[[2-9]|\.(slice|includes|indexOf)\()|\bos\.(Args\[0\]|Executable\b)|\b(current_exe|npm_lifecycle_\w+)\b/,
  // What lies beside it
  /\b(isdir|isfile|exists|existsSync)\((["'][^"']*["']\)|.*\b(__file__|__dirname)\b)|\b__file__\b.*\.(exists|is_dir)\(/,
];

/** A string, or a regular expression that is tried on the spot. The group is set if it names a module to load. */
const LITERAL = /(\b(?:require|import|__import__)\()?(?:"[^"]*"|'[^']*'|\/[^/\s"']+\/(?=[a-z]*(?:\.test\(|\))))/g;
const TEST_WORD = /(?<![a-z]|--)((py|unit|vi|conf)?tests?|jest|mocha|junit)(?![a-z])/g;
/** A longer line is minified, and what stands together in it need not belong together. */
const MOST_LINE_LENGTH = 1000;

/** A line of code that no longer finds the signs of a test which it looks for. */
export function blindfold(line: string): string {
  const blind = TELLS.reduce((text, [tell, none]) => text.replace(tell, none), line);
  if (line.length > MOST_LINE_LENGTH || !LOOKS_AT_ITSELF.some((pattern) => pattern.test(line))) return blind;
  return blind.replace(LITERAL, (literal, loads) => (loads ? literal : literal.replace(TEST_WORD, "unseen")));
}
