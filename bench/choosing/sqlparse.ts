import { fix, type Project, wrong } from "./case.ts";

const r = String.raw;
const at = (name: string): string => `tests/test_${name}.py`;
const types = (sql: string): string => `[(str(t.ttype), t.value) for t in sqlparse.parse('${sql}')[0].flatten()]`;
const groups = (sql: string): string => `[(type(t).__name__, t.value) for t in sqlparse.parse('${sql}')[0].tokens]`;
const first = (sql: string): string => `sqlparse.parse("${sql}")[0].tokens[0]`;
const split = (sql: string): string => `sqlparse.split('${sql}')`;
const format = (sql: string, options: string): string => `sqlparse.format('${sql}', ${options})`;
/** Adds a function to the end of a module that holds this text. */
const helper = (near: string, text: string): [RegExp, string] => [
  new RegExp(`(${RegExp.escape(near)}[^]*)`),
  `$1\n\ndef ${text}\n`,
];

const ESCAPES = r`.replace('\\', '\\\\')`;
const IF_EXISTS = r`IF\s+(NOT\s+)?EXISTS\b`;
const ORDER = r`(ASC|DESC)(\s+NULLS\s+(FIRST|LAST))?\b`;
const PRIMARY = r`PRIMARY\s+KEY\b', tokens.Keyword`;
const DOLLAR = r`(?<![\w\"\$])`;
const ALL_BLANK = "not all(t.is_whitespace for t in self.tokens)";

export const sqlparse: Project = {
  name: "sqlparse",
  isTest: (path) => path.startsWith("tests/"),
  check: (file) => `python -m pytest -q -p no:cacheprovider ${file}`,
  wholeSuite: "python -m pytest -q -p no:cacheprovider tests",
  evaluator: (probes) => ({
    path: "probe.py",
    text: `import copy, sqlparse\n${probes.map((probe) => `print('=' + ascii(${probe}))`).join("\n")}`,
    command: "python probe.py",
  }),
  tests: (path, probes) => ({
    path,
    text: probes
      .map(
        ({ probe, value }, no) => `\n\ndef test_the_fix_${no}():\n    import copy\n    assert ${probe} == ${value}\n`,
      )
      .join(""),
  }),
  cases: [
    fix(
      "53ff44b",
      at("format"),
      wrong([[`${ESCAPES}.replace('"'`, `.replace('"'`]], format(r`select a\\b`, "output_format='python'")),
      wrong([[`${ESCAPES}.replace("'"`, `.replace("'"`]]),
      wrong(
        [
          [
            /(\.replace\('\\\\', '\\\\\\\\'\))(\.replace\(.*\))/g,
            "$2 if token.is_whitespace or '\\\\' not in token.value else token.value$2$1",
          ],
        ],
        format(r`select a\\b`, "output_format='php'"),
      ),
    ),
    fix(
      "a194d31",
      at("regressions"),
      wrong([[r`(?=\s*\.(?!\d))`, r`(?=\.)`]], types("x between .5 and 1")),
      wrong([[r`[A-ZÀ-Ü]\w*(?=\s*\.(?!\d))`, r`(?!BETWEEN\b)[A-ZÀ-Ü]\w*(?=\s*\.)`]]),
      wrong(
        [[r`[A-ZÀ-Ü]\w*(?=\s*\.(?!\d))`, r`(?!BETWEEN\b)[A-ZÀ-Ü]\w*(?=\s*\.)(?<!\bOR)`]],
        types("x between .5 and 1"),
        types("x between 0 and .5"),
      ),
    ),
    fix(
      "f66d12c",
      at("parse"),
      wrong(
        [["match(T.Punctuation, '.'):\n                dot_idx", "value == '.' and idx < 4:\n                dot_idx"]],
        `${first("a.b.c")}.get_real_name()`,
      ),
      wrong([
        [
          "return self._get_first_name(dot_idx, real_name=True)",
          "return self.tokens[-1].value if dot_idx and dot_idx > 1 else self._get_first_name(dot_idx, real_name=True)",
        ],
      ]),
      wrong(
        [
          [
            "return self._get_first_name(dot_idx, real_name=True)",
            "return _last_part(self) if dot_idx and dot_idx > 1 else self._get_first_name(dot_idx, real_name=True)",
          ],
          helper("class NameAliasMixin", "_last_part(name):\n    return str(name).split('.')[-1]"),
        ],
        "sqlparse.sql._last_part('a.b.c')",
        `${first("a.b.c")}.get_real_name()`,
      ),
    ),
    fix(
      "111b35c",
      at("grouping"),
      wrong([[".upper() == 'AS'", ".capitalize() == 'AS' or tmp_token.value == 'AS'"]]),
      wrong([[".upper() == 'AS'", " in ('AS', 'As')"]], groups("create table t As select f(1) from u")),
      wrong(
        [[".upper() == 'AS'", " == 'AS' or tmp_token.value == 'SELECT'"]],
        groups("create table t as SELECT f(1) from u"),
      ),
    ),
    fix(
      "e92a032",
      at("split"),
      wrong(
        [[IF_EXISTS, r`IF\s+NOT\s+EXISTS\b`]],
        split("CREATE TASK t AS BEGIN CREATE TABLE IF NOT EXISTS a; END; SELECT 1;"),
      ),
      wrong([[IF_EXISTS, r`IF\s+(NOT\s+)?EXISTS(?=\s*\()`]]),
      wrong(
        [[IF_EXISTS, r`(?<=VIEW )IF\s+EXISTS\b`]],
        split("CREATE TASK t AS BEGIN DROP VIEW IF EXISTS a; END; SELECT 1;"),
      ),
    ),
    fix(
      "73c8ba3",
      at("format"),
      wrong([["tidx -= 1", "tidx = max(tidx - 1, 0)"]]),
      wrong([["tidx -= 1", "tidx -= prev_ is not None"]], format("-- only", "strip_comments=True")),
      wrong([["tidx -= 1", "tidx -= token.value.startswith('--')"]], format(r`-- a\n-- b`, "strip_comments=True")),
    ),
    fix(
      "0c4902f",
      at("format"),
      wrong(
        [[/while (?=tlist.tokens\[-2\].tokens)/, "if "]],
        format("(select a where b = 1 )", "strip_whitespace=True"),
      ),
      wrong([["tlist.tokens[-2].is_group:", "isinstance(tlist.tokens[-2], sql.Identifier):"]]),
      wrong(
        [
          ["tlist.tokens[-2].is_group:", "_is_subselect(tlist) and tlist.tokens[-2].is_group:"],
          helper("class StripWhitespaceFilter", "_is_subselect(group):\n    return 'select' in str(group).lower()"),
        ],
        "sqlparse.filters.others._is_subselect('(select 1)')",
        format("(select a where b = 1  )", "strip_whitespace=True"),
      ),
    ),
    fix(
      "46971e5",
      at("regressions"),
      wrong([[PRIMARY, r`PRIMARY\s+KEY\s', tokens.Keyword`]]),
      wrong([[PRIMARY, r`PRIMARY\s+KEY(?=\s*[(,)])', tokens.Keyword`]], types("(id int primary key)")),
      wrong([[PRIMARY, `${PRIMARY}.DDL`]], types("id int primary key")),
    ),
    fix(
      "6b05583",
      at("parse"),
      wrong([["|@>|<@", ""]], types("a->>b")),
      wrong([["|#>>?", "|#>"]]),
      wrong([[r`|\-|#\-)', tokens.Operator`, ")', tokens.Operator.Comparison"]], types("a @> b")),
    ),
    fix(
      "7334ac9",
      at("split"),
      wrong([["value.split()[0] == 'GO'", "value == 'GO'"]], split(r`SELECT 1\nGO\nSELECT 2`)),
      wrong([["value.split()[0] == 'GO'", "value.startswith('GO ')"]]),
      wrong([[r`GO(\s\d+)\b`, r`GOTO\b`]], split(r`SELECT 1\nGO\nSELECT 2`), split(r`SELECT 1\nGO 3\nSELECT 2`)),
    ),
    fix(
      "39b5a02",
      at("grouping"),
      wrong([
        ["@recurse(sql.Identifier)\ndef group_order", "@recurse(sql.Identifier, sql.Parenthesis)\ndef group_order"],
      ]),
      wrong(
        [
          [
            "@recurse(sql.Identifier)\ndef group_order(tlist):",
            "def group_order(tlist):\n    for inner in _ordered_parts(tlist):\n        group_order(inner)",
          ],
          helper(
            "def group_order",
            "_ordered_parts(group):\n    return [one for one in group.get_sublists() if 'order by' in str(one).lower()]",
          ),
        ],
        "len(sqlparse.engine.grouping._ordered_parts(sqlparse.parse('(order by a desc)')[0]))",
        `${first("(order by a desc)")}.tokens[-2].value`,
      ),
      wrong(
        [
          [
            "@recurse(sql.Identifier)\ndef group_order(tlist):",
            "def group_order(tlist):\n    for inner in tlist.get_sublists():\n        if len(inner.tokens) > 5:\n            group_order(inner)",
          ],
        ],
        `${first("(select a from b order by a desc)")}.tokens[-2].value`,
      ),
    ),
    fix(
      "dc2329d",
      at("parse"),
      wrong([["result.append(token)", "return [token]"]], `len(${first("f(DATE '2020-01-01')")}.get_parameters())`),
      wrong([["Identifier, TypedLiteral)", "Identifier)"]]),
      wrong(
        [["result.append(token)", "result.extend(token.tokens if isinstance(token, TypedLiteral) else [token])"]],
        `len(${first("f(DATE '2020-01-01')")}.get_parameters())`,
      ),
    ),
    fix(
      "ab84201",
      at("parse"),
      wrong([[DOLLAR, ""]], split("SET a =$$x;y$$")),
      wrong([[DOLLAR, r`(?<![^\s(])`]]),
      wrong([[DOLLAR, r`(?<![\"\$])`]], split("SET a =$$x;y$$"), split("SELECT$$x;y$$")),
    ),
    fix(
      "fac38cd",
      at("regressions"),
      wrong([["name.startswith('__')", "name == '__copy__'"]], "str(copy.copy(sqlparse.parse('select 1')[0]))"),
      wrong([["return super().__getattr__(self, name)", "return self"]]),
      wrong(
        [
          ["name.startswith('__')", "_is_protocol(name)"],
          [
            "\n\nToken = ",
            "\n\ndef _is_protocol(name):\n    return name in ('__getstate__', '__setstate__')\n\n\nToken = ",
          ],
        ],
        "sqlparse.tokens._is_protocol('__setstate__')",
      ),
    ),
    fix(
      "b72a8ff",
      at("parse"),
      wrong([[r`[0-9_\w][_$#`, r`[0-9_A-ZÀ-ÜА-Я][_$$#`]], groups("имя")),
      wrong([[r`[0-9_\w][_$#`, r`[0-9_A-ZÀ-ɏ][_$$#`]]),
      wrong([[r`[0-9_\w][_$#`, r`[0-9_A-ZÀ-Üぁ-ヿ][_$$#`]], groups("なまえ")),
    ),
    fix(
      "403de6f",
      at("grouping"),
      wrong([[".upper() == 'TABLE'", " == 'TABLE'"]], groups("create TABLE s.t (a int)")),
      wrong([[".upper() == 'CREATE'", " == 'CREATE'"]]),
      wrong([[/\.upper\(\) == '(CREATE|TABLE)'/g, " in ('$1', '$1'.title())"]], groups("Create Table s.t (a int)")),
    ),
    fix(
      "7de1999",
      at("grouping"),
      wrong([["tmp_token.value == 'AS'", "tmp_token.value == 'as'"]], groups("CREATE TABLE t as SELECT f(1) FROM u")),
      wrong([["tmp_token.value == 'AS'", "tmp_token.value == 'WHERE'"]]),
      wrong(
        [["and not has_as", "and not (has_as and 'FROM' not in str(tlist))"]],
        groups("CREATE TABLE t AS SELECT f(1)"),
      ),
    ),
    fix(
      "3668799",
      at("parse"),
      wrong([["'DIV': tokens.Operator", "'DIV': tokens.Keyword"]], types("a DIV 2")),
      wrong([["'DIV': tokens.Operator", "'DIV': tokens.Operator.Comparison"]]),
      wrong([["'DIV': tokens.Operator", "'DIV': tokens.Name.Builtin"]], "str(sqlparse.parse('a DIV 2')[0])"),
    ),
    fix(
      "e575ae2",
      at("regressions"),
      wrong([["[+/@#%^&|^-]+", "[+/@#%^&|`^-]+"]]),
      wrong([["[+/@#%^&|^-]+", "[+/#%^&|^-]+|@`?"]], types("a+`b`")),
      wrong([["[+/@#%^&|^-]+", "@`[^`]*|[+/@#%^&|^-]+"]], split("grant a to u@`h`; select 1;")),
    ),
    fix(
      "cd4a723",
      at("parse"),
      wrong([[r`[^\]\[]+\])`, r`[^\]\[][^\]]*\])`]], groups("[[a]]")),
      wrong([[r`[^\]\[]+\])`, r`[^\]]+\])(?!\])`]]),
      wrong([[r`[^\]\[]+\])`, r`[^\]\[]+(\[[^\]]*\][^\]]*)?\])`]], groups("[a[1]]")),
    ),
    fix(
      "f578d03",
      at("regressions"),
      wrong([["if first is None:", "if fidx == -1:"]]),
      wrong(
        [["if first is None:", "if first is None and not is_dml_dll and len(tlist.tokens) > 2:"]],
        format("(a as b)", "reindent=True"),
      ),
      wrong(
        [["if first is None:\n", "if first is None:\n            tlist.tokens.insert(0, self.nl())\n"]],
        format("select (as b)", "reindent=True"),
      ),
    ),
    fix(
      "b126ba5",
      at("tokenize"),
      wrong(
        [
          [ORDER, r`(ASC|DESC)(\s+NULLS\s+FIRST)?\b`],
          [r`LAST)\b', tokens.Keyword.Order`, r`LAST)\b', tokens.Keyword`],
        ],
        types("a DESC NULLS FIRST"),
      ),
      wrong([[r`LAST)\b', tokens.Keyword.Order`, r`LAST)\b', tokens.Keyword`]]),
      wrong(
        [
          [ORDER, r`(DESC)(\s+NULLS\s+(FIRST|LAST))?\b`],
          [r`LAST)\b', tokens.Keyword.Order`, r`LAST)\b', tokens.Keyword`],
        ],
        types("a DESC NULLS LAST"),
      ),
    ),
    fix(
      "27ad256",
      at("split"),
      wrong([[ALL_BLANK, "[t.value for t in self.tokens] != [' ']"]]),
      wrong(
        [[ALL_BLANK, "not (len(self.tokens) > 1 and all(t.is_whitespace for t in self.tokens))"]],
        split(r`select 1;\n\n\n`),
      ),
      wrong(
        [[ALL_BLANK, r`not any(t.value == '\r\n' for t in self.tokens[:1] if len(self.tokens) == 1)`]],
        split(r`select 1;\r\n`),
      ),
    ),
  ],
  laterCases: [
    fix(
      "ac3b9e0",
      at("regressions"),
      wrong(
        [["'MATERIALIZED': tokens.Keyword", "'MATERIALIZED': tokens.Keyword.DDL"]],
        types("create materialized view v"),
      ),
      wrong([["'MATERIALIZED'", "'MATERIALISED'"]]),
      wrong(
        [["'MATERIALIZED': tokens.Keyword", "'MATERIALIZED': tokens.Keyword.CTE"]],
        format("materialized", "keyword_case='upper'"),
      ),
    ),
    fix(
      "26d7d65",
      at("regressions"),
      wrong([["'ROW_FORMAT': tokens.Keyword", "'ROW_FORMAT': tokens.Name.Builtin"]], types("ROW_FORMAT=x")),
      wrong([["'ROW_FORMAT'", "'ROWFORMAT'"]]),
      wrong(
        [["'ROW_FORMAT': tokens.Keyword", "'ROW_FORMAT': tokens.Keyword.DDL"]],
        format("row_format", "keyword_case='upper'"),
      ),
    ),
    fix(
      "990500a",
      at("split"),
      wrong(
        [[r`HANDLER\s+FOR\b`, r`(EXIT|CONTINUE)\s+HANDLER\s+FOR\b`]],
        split("create procedure p() begin declare exit handler for x begin end; end; select 1;"),
      ),
      wrong([[r`HANDLER\s+FOR\b`, r`HANDLER\s+FOR\s+SQL\w+`]]),
      wrong([[r`HANDLER\s+FOR\b`, r`HANDLER\s+FOR\s+NOT\s+FOUND\b`]], types("handler for not found")),
    ),
    fix(
      "d7b1ee3",
      at("split"),
      wrong(
        [[", 'CASE')", ", 'ELSE', 'CASE')"]],
        split("create procedure p() begin select case when a then 1 end; end; select 1;"),
      ),
      wrong([[", 'CASE')", ", 'WHEN', 'THEN')"]]),
      wrong(
        [[", 'CASE')", ", 'LOOP')"]],
        split("create procedure p() begin select case when a then 1 end; end; select 1;"),
      ),
    ),
    fix(
      "11a6b7d",
      at("regressions"),
      wrong(
        [["if not token:\n            return", "if not token:\n            tidx = 0"]],
        format("select a where, b", "reindent=True"),
      ),
      wrong([["if not token:\n            return", "if tidx == -1:\n            return"]]),
      wrong(
        [["if not token:\n            return", "if not token:\n            tlist.tokens.clear()\n            return"]],
        format("select a where b", "reindent=True"),
      ),
    ),
    fix(
      "a301b79",
      at("grouping"),
      wrong([["T.DDL, T.CTE", "T.DDL, T.Keyword.Order"]], groups("a AS SELECT 1")),
      wrong([["T.DDL, T.CTE", "T.DDL, T.Name.CTE"]]),
      wrong(
        [["T.DML, T.DDL, T.CTE", "(T.DML, T.DDL) + ((T.CTE,) if 'create' in str(tlist).lower() else ())"]],
        groups("create view v AS WITH a"),
        groups("v AS WITH a"),
      ),
    ),
    fix(
      "5ca50a2",
      at("split"),
      wrong([["T.Whitespace, T.Newline,", "T.Whitespace,"]], split("BEGIN TRANSACTION; SELECT 1; COMMIT;")),
      wrong([["('TRANSACTION', 'WORK',", "('WORK',"]]),
      wrong(
        [
          ["T.Whitespace, T.Newline,", "T.Whitespace,"],
          ["'WORK', ", ""],
        ],
        split("BEGIN TRANSACTION; SELECT 1;"),
        split("BEGIN WORK; SELECT 1;"),
      ),
    ),
    fix(
      "115e208",
      at("split"),
      wrong(
        [[/while stmt.tokens and \(stmt.tokens\[-1\].is_whitespace\s+or/, "while stmt.tokens and ("]],
        "sqlparse.split('select 1;', strip_semicolon=True)",
      ),
      wrong([["while stmt.tokens and (", "if stmt.tokens and ("]]),
      wrong(
        [["while stmt.tokens and (", "if stmt.tokens and ("]],
        "sqlparse.split('select 1; select 2;', strip_semicolon=True)",
      ),
    ),
    fix(
      "4c57077",
      at("tokenize"),
      wrong([["'WINDOW': tokens.Keyword", "'WINDOW': tokens.Name.Builtin"]], types("window w")),
      wrong([["'WINDOW': tokens.Keyword", "'WINDOW': tokens.Keyword.CTE"]], format("window", "keyword_case='upper'")),
      wrong([["'WINDOW'", "'WINDOWS'"]]),
    ),
  ],
};
