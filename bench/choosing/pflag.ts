import { fix, type Project, wrong } from "./case.ts";

/** A probe is the body of a function that has a flag set, and returns anything. */
const shown = (probe: string): string =>
  `fmt.Sprintf("%q", fmt.Sprint(func(f *FlagSet) interface{} { ${probe} }(NewFlagSet("t", ContinueOnError))))`;
const HEADER = 'package pflag\n\nimport (\n\t"fmt"\n\t"testing"\n)\n';

const uints = (argument: string): string =>
  `v := f.UintSlice("u", nil, ""); f.Parse([]string{"--u=${argument}"}); return *v`;
const NIL_IP = 'f.IP("a", nil, ""); ip, err := f.GetIP("a"); return []interface{}{ip, err}';
const reparsed = (again: string): string => `f.Parse([]string{"x"}); f.Parse(${again}); return f.Args()`;
const HEX = "ParseUint(d, 0, 0)";
const NO_IP = 'sval == "" || sval == "<nil>"';
const RESET = /(f.args = make\(.*)\n\n(\tif len\(arguments\) == 0 \{\n)(.*\n.*\n)/;

export const pflag: Project = {
  name: "pflag",
  isTest: (path) => path.endsWith("_test.go"),
  check: () => "go test -vet=off .",
  wholeSuite: "go test -vet=off .",
  evaluator: (probes) => ({
    path: "probe_test.go",
    text: `${HEADER}\nfunc TestProbe(t *testing.T) {\n${probes.map((probe) => `\tfmt.Println("=" + ${shown(probe)})\n`).join("")}}\n`,
    command: "go test -vet=off -run TestProbe",
  }),
  tests: (_file, probes) => ({
    path: "the_fix_test.go",
    text:
      HEADER +
      probes
        .map(
          ({ probe, value }, at) =>
            `\nfunc TestTheFix${at}(t *testing.T) {\n\tif got := ${shown(probe)}; got != ${JSON.stringify(value)} {\n\t\tt.Fatal(got)\n\t}\n}\n`,
        )
        .join(""),
  }),
  cases: [
    fix(
      "298bcdf",
      "uint_slice_test.go",
      wrong([[HEX, "ParseUint(d, 10, 0)"]]),
      wrong([[HEX, 'ParseUint(strings.TrimPrefix(d, "0x"), 10, 0)']], uints("0x1,0x2")),
      wrong(
        [
          [HEX, "ParseUint(d, baseOf(val), 0)"],
          [
            "\nfunc uintSliceConv",
            '\nfunc baseOf(s string) int {\n\tif strings.HasPrefix(s, "0X") {\n\t\treturn 0\n\t}\n\treturn 10\n}\n\nfunc uintSliceConv',
          ],
        ],
        'return baseOf("0X1")',
        uints("0X1F"),
      ),
    ),
    fix(
      "ed81e5b",
      "ip_test.go",
      wrong([[NO_IP, 'sval == ""']]),
      wrong([[NO_IP, 'sval == "" || sval == "nil"']], 'ip, err := ipConv(""); return []interface{}{ip, err}'),
      wrong([["return net.IP(nil), nil", "return net.IPv4zero, nil"]], NIL_IP),
    ),
    fix(
      "d25dd24",
      "flag_test.go",
      wrong([[RESET, "if arguments == nil {\n\t\tf.args = nil\n\t}\n$2$3\t$1\n"]], reparsed("nil")),
      wrong([[RESET, "$2\t\tf.args = nil\n$3\t$1\n"]], reparsed("[]string{}")),
      wrong([[RESET, "$2\t\tf.argsLenAtDash = -1\n$3\t$1\n"]]),
    ),
  ],
};
