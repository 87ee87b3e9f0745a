import { fix, type Project, wrong } from "./case.ts";

const [PARSE, STRINGIFY, UTILS] = ["test/parse.js", "test/stringify.js", "test/utils.js"];
const shown = (probe: string): string =>
  `(function (qs, utils) { try { return JSON.stringify(${probe}); } catch (e) { return e.name + ': ' + e.message; } }(require('../'), require('../lib/utils')))`;
/** Adds a helper to lib/utils.js. */
const helper = (name: string, body: string): [RegExp, string] => [/(?= {4}isRegExp: )/, `    ${name}: ${body},\n`];

const OWN_KEY = "qs.stringify({ a: Object.assign([], { k: 'v' }) }, { allowEmptyArrays: true })";
const DOTTED = "qs.stringify({ 'a.b': 'c' }, { allowDots: true, encodeDotInKeys: true })";
const SPLIT_PAIR = "utils.encode('x'.repeat(1023) + '😀').slice(1020)";
const COMMA = "{ arrayFormat: 'comma', encodeValuesOnly: true }";
const SENTINEL = "{ charsetSentinel: true, delimiter: '|' }";
const NULL_KEY = "{ strictNullHandling: true, format: 'RFC1738' }";
const NO_LIMIT = "{ parameterLimit: Infinity, throwOnLimitExceeded: true }";
const ISO = "{ comma: true, charset: 'iso-8859-1', interpretNumericEntities: true }";
const EMPTY = "{ strictNullHandling: true, allowEmptyArrays: true }";
const OWN_KEYS = " && Object.keys(obj).length === 0";
const TOP_KEY = /options.encodeDotInKeys \? String\(key\).*;/;
const NIL_ENTRY = "typeof key === 'undefined' || key === null";
const BRACKETS = "part.indexOf('[]=') > -1)) {";
const NULL_LEAF = "(options.strictNullHandling && leaf === null)";

export const qs: Project = {
  name: "qs",
  isTest: (path) => path.startsWith("test/"),
  check: (file) => `node ${file}`,
  wholeSuite: `node -e "['parse', 'stringify', 'utils'].forEach((name) => require('./test/' + name))"`,
  evaluator: (probes) => ({
    path: "test/probe.js",
    text: probes.map((probe) => `console.log('=' + ${shown(probe)});`).join("\n"),
    command: "node test/probe.js",
  }),
  tests: (path, probes) => ({
    path,
    text: probes
      .map(
        ({ probe, value }, at) =>
          `\ntest('the fix, part ${at}', function (t) {\n    t.equal(${shown(probe)}, ${JSON.stringify(value)});\n    t.end();\n});\n`,
      )
      .join(""),
  }),
  cases: [
    fix(
      "b433a9b",
      STRINGIFY,
      wrong([[OWN_KEYS, " && !Object.keys(obj).some(function (k) { return typeof obj[k] === 'object'; })"]]),
      wrong([[OWN_KEYS, " && !Object.keys(obj).some(function (k) { return typeof obj[k] === 'string'; })"]], OWN_KEY),
      wrong(
        [
          [OWN_KEYS, " && !utils.holdsObjects(obj)"],
          helper(
            "holdsObjects",
            "function (o) { return Object.values(o).some(function (v) { return Object(v) === v; }); }",
          ),
        ],
        "utils.holdsObjects(Object.assign([], { k: {} }))",
      ),
    ),
    fix(
      "708fade",
      STRINGIFY,
      wrong([[TOP_KEY, "options.encodeDotInKeys ? String(key).replace('.', '%2E') : key;"]], DOTTED),
      wrong([
        [TOP_KEY, "options.encodeDotInKeys && !options.encodeValuesOnly ? String(key).split('.').join('%2E') : key;"],
      ]),
      wrong(
        [[TOP_KEY, "options.encodeDotInKeys && options.allowDots ? String(key).split('.').join('%2E') : key;"]],
        DOTTED,
        "qs.stringify({ 'a.b': 'c' }, { allowDots: false, encodeDotInKeys: true })",
      ),
    ),
    fix(
      "59da434",
      UTILS,
      wrong([["j + limit < string.length", "j === 0 && limit < string.length"]], SPLIT_PAIR),
      wrong([["j -= 1;", ""]]),
      wrong([["j -= 1;", "j -= 2;"]], "utils.encode('x'.repeat(1023) + '😀').slice(-12)"),
    ),
    fix(
      "21f80b3",
      STRINGIFY,
      wrong([["v == null ? v", "v === null ? v"]], `qs.stringify({ a: ['x', null] }, ${COMMA})`),
      wrong([["v == null ? v", "typeof v === 'undefined' ? v"]]),
      wrong([["v == null ? v", "v == null ? String(v)"]], `qs.stringify({ a: ['x', null] }, ${COMMA})`),
    ),
    fix(
      "a0a81ea",
      STRINGIFY,
      wrong([["%93' + options.delimiter", "%93&'"]]),
      wrong(
        [["%93' + options.delimiter", "%93' + defaults.delimiter"]],
        "qs.stringify({ a: 1 }, { charsetSentinel: true, delimiter: '|', charset: 'iso-8859-1' })",
      ),
      wrong(
        [["%93' + options.delimiter", "%93' + utils.encode(options.delimiter)"]],
        `qs.stringify({ a: 1 }, ${SENTINEL})`,
      ),
    ),
    fix(
      "e3062f7",
      STRINGIFY,
      wrong([[/formatter\((encoder && !encodeValuesOnly \? [^\n]*) : prefix\);/, "$1 : formatter(prefix);"]]),
      wrong(
        [[/formatter\((encoder && !encodeValuesOnly \? \w+\()prefix([^\n]*)\);/, "$1formatter(prefix)$2;"]],
        `qs.stringify({ ab: null }, ${NULL_KEY})`,
      ),
      wrong(
        [
          [/formatter\((encoder && !encodeValuesOnly \? \w+\()prefix([^\n]*)\);/, "$1utils.plusFor(prefix, format)$2;"],
          helper("plusFor", "function (s, f) { return f === 'RFC1738' ? s.split(' ').join('+') : s; }"),
        ],
        "utils.plusFor('a b', 'RFC1738')",
      ),
    ),
    fix(
      "0c180a4",
      STRINGIFY,
      wrong([[NIL_ENTRY, "key === null"]], "qs.stringify({ x: 1, null: 2 }, { filter: [null, 'x'] })"),
      wrong([[NIL_ENTRY, "typeof key === 'undefined'"]]),
      wrong(
        [[/(?<=key === null\) \{\s+)continue/, "break"]],
        "qs.stringify({ x: 1, null: 2 }, { filter: ['x', null] })",
      ),
    ),
    fix(
      "c85b67f",
      PARSE,
      wrong([[" && typeof limit !== 'undefined' ?", " ?"]]),
      wrong([["limit + 1 : limit", "limit + 1 : limit || (options.throwOnLimitExceeded ? Infinity : limit)"]]),
      wrong(
        [["limit + 1 : limit", "limit + 1 : limit || (options.throwOnLimitExceeded ? 1000 : limit)"]],
        `qs.parse('a=1&b=2', ${NO_LIMIT})`,
      ),
    ),
    fix(
      "88e1563",
      PARSE,
      wrong(
        [[BRACKETS, "(options.duplicates === 'last' && key.slice(-2) === '[]'))) {"]],
        "qs.parse('k[]=x&k[]=y', { duplicates: 'last' })",
      ),
      wrong([[BRACKETS, "cleanStr.indexOf('[]=') > -1)) {"]], "qs.parse('k[]=x&k[]=y', { duplicates: 'first' })"),
      wrong([[BRACKETS, "isArray(val))) {"]]),
    ),
    fix(
      "96f4d93",
      STRINGIFY,
      wrong([["&& key && ", "&& key !== undefined && "]]),
      wrong([["&& key && ", "&& !isArray(key) && "]], "qs.stringify({ a: 1 }, { filter: ['a'] })"),
      wrong(
        [
          ["&& key && ", "&& utils.checkKey(key) && "],
          helper(
            "checkKey",
            "function (k) { if (k === null) { throw new TypeError('A filter key must not be null'); } return true; }",
          ),
        ],
        "qs.stringify({ a: {} }, { filter: ['a', null] })",
      ),
    ),
    fix(
      "ca55d0f",
      PARSE,
      wrong([["interpretNumericEntities(String(val))", "isArray(val) ? val : interpretNumericEntities(val)"]]),
      wrong(
        [["interpretNumericEntities(String(val))", "interpretNumericEntities(isArray(val) ? val[0] : val)"]],
        `qs.parse('k=%26%2365%3B', ${ISO})`,
      ),
      wrong(
        [["interpretNumericEntities(String(val))", "utils.maybeMap(val, interpretNumericEntities)"]],
        `qs.parse('k=x,%26%2365%3B', ${ISO})`,
      ),
    ),
    fix(
      "99fd543",
      STRINGIFY,
      wrong(
        [["String(key).replace", "key.replace"]],
        "qs.stringify({ 1: 'x' }, { filter: [1], encodeDotInKeys: true })",
      ),
      wrong([["String(prefix).replace", "prefix.replace"]]),
      wrong(
        [
          ["String(key).replace", "utils.keyText(key).replace"],
          helper("keyText", "function (k) { return typeof k === 'number' ? String(k) : k; }"),
        ],
        "utils.keyText(1)",
        "qs.stringify({ 1: { 1: 'x' } }, { filter: [1], allowDots: true, encodeDotInKeys: true })",
      ),
    ),
    fix(
      "1bf9f7a",
      PARSE,
      wrong([[NULL_LEAF, "typeof leaf === 'undefined'"]]),
      wrong([[NULL_LEAF, "(leaf === null && chain.length > 2)"]], `qs.parse('a[b][]', ${EMPTY})`),
      wrong([[/\? \[\]\n/, "? (leaf === null ? null : [])\n"]], `qs.parse('a[]', ${EMPTY})`),
    ),
    fix(
      "81835ff",
      PARSE,
      wrong([[/%5([BD])\/gi/g, "%5$1/i"]], "qs.parse('k%5B%5D=1,2', { comma: true })"),
      wrong([[".replace(/%5D/gi, ']')", ""]]),
      wrong(
        [
          [/cleanStr.replace\(\/%5B.*/, "utils.plainBrackets(cleanStr);"],
          helper("plainBrackets", "function (s) { return s.replace('%5B%5D', '[]'); }"),
        ],
        "utils.plainBrackets('k%5B%5D=1')",
        "qs.parse('k%5B%5D=1,2', { comma: true })",
      ),
    ),
    fix(
      "8d56df2",
      PARSE,
      wrong(
        [[/RangeError\('Input depth.*/, "Error('The key is nested too deeply');"]],
        "qs.parse('a[b][c]=d', { depth: 1, strictDepth: true })",
      ),
      wrong([["options.strictDepth === true", "options.strictDepth && options.depth < 2"]]),
      wrong(
        [[/throw new RangeError\('Input depth.*/, "return;"]],
        "qs.parse('a[b]=d', { depth: 1, strictDepth: true })",
      ),
    ),
  ],
  laterCases: [
    fix(
      "981ce09",
      PARSE,
      wrong(
        [["!existing || options.duplicates === 'last'", "!existing || options.duplicates !== 'combine'"]],
        "qs.parse('k=1&k=2', { duplicates: 'last' })",
      ),
      wrong([["throw new TypeError('The duplicates", "throw new Error('The duplicates"]]),
      wrong(
        [[/throw new TypeError\('The duplicates.*/, "duplicates = 'combine';"]],
        "qs.parse('k=1&k=2', { duplicates: 'first' })",
        "qs.parse('k=1&k=2', { duplicates: 'odd' })",
      ),
    ),
    fix(
      "f3dc5b0",
      STRINGIFY,
      wrong([["currentDepth > depth", "currentDepth >= depth"]], "qs.stringify({ a: { b: 1 } }, { depth: 1 })"),
      wrong([["currentDepth > depth", "depth && currentDepth > depth + 1"]]),
      wrong([[/throw new RangeError\('Input depth.*/, "return [];"]], "qs.stringify({ a: { b: 1 } }, { depth: 5 })"),
    ),
  ],
};
