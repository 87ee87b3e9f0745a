import { clipStart } from "../../../../ground/protocol/clip.ts";
import { readJunit } from "./junit.ts";
import { readBun, readCargo, readGo, readNodeSpec, readUnittest } from "./printed.ts";
import { ASKED_FOR } from "./probes.ts";
import { readTap } from "./tap.ts";
import { resultOf, type TestResult } from "./test-result.ts";

/** More output than this, or more in report files, is not read for results. */
export const MOST_BYTES = 64 * 1024 * 1024;
const TAIL_LENGTH = 8000;
/** No runner prints a result on a longer line, and a pattern could take long over one. */
const LONGEST_LINE = 2000;

/** What compilers and interpreters say when code does not hold together, as opposed to giving a wrong answer. */
const BUILD_ERROR =
  /\b(Syntax|Reference|Name|Import|ModuleNotFound|Indentation|UnboundLocal)Error\b|is not a (function|constructor)|has no attribute|Cannot find module|ERR_MODULE_NOT_FOUND|error TS\d+|error\[E\d+\]|could not compile|\[build failed\]|COMPILATION ERROR|Compilation failed|undefined reference|:\d+:\d+: (fatal )?error: |: (command )?not found$|[Ss]yntax error/;

export interface ResultsFile {
  path: string;
  text: string;
}

export interface Reading {
  tests: TestResult[];
  /** Why some of the results could not be read. */
  unreadable?: "too_much" | "malformed";
  /** The end of the output. */
  output: string;
  /** How many lines read as a failure to build or load. A run that passes may print some too. */
  buildErrors: number;
}

function readReport({ path, text }: ResultsFile): TestResult[] {
  if (path.endsWith(".xml")) return readJunit(text);
  const lines = text.split(/\r?\n/).filter(Boolean);
  if (path.endsWith(".tap")) return readTap(lines);
  return lines.flatMap((line) => {
    const [names, status] = JSON.parse(line);
    return resultOf(names.map(String), status);
  });
}

/** Tests of one name in one report are told apart by number. */
function numbered(results: TestResult[]): TestResult[] {
  const seen = new Map<string, number>();
  return results.map((result) => {
    const count = (seen.get(result.id) ?? 0) + 1;
    seen.set(result.id, count);
    return count === 1 ? result : { ...result, id: `${result.id} #${count}` };
  });
}

/** Every result in a run's output and report files. `cut` says that some of either was left out for its size. */
export function readResults(printed: string, reports: ResultsFile[], cut: boolean): Reading {
  const all = Bun.stripANSI(printed).split(/\r?\n/);
  const output = clipStart(all.filter((line) => !ASKED_FOR.test(line)).join("\n"), TAIL_LENGTH);
  const lines = all.filter((line) => line.length <= LONGEST_LINE);
  const buildErrors = lines.filter((line) => BUILD_ERROR.test(line)).length;
  if (cut) return { tests: [], unreadable: "too_much", output, buildErrors };

  const sources = [
    ...[readTap, readNodeSpec, readBun, readUnittest, readGo, readCargo].map((read) => () => read(lines)),
    ...reports.map((report) => () => readReport(report)),
  ];
  const tests = new Map<string, TestResult>();
  let unreadable: Reading["unreadable"];
  for (const read of sources) {
    try {
      for (const result of numbered(read())) {
        // A test that is reported twice failed if it failed once.
        const earlier = tests.get(result.id)?.status;
        if (earlier !== "failed" && (!earlier || result.status !== "skipped")) tests.set(result.id, result);
      }
    } catch {
      unreadable = "malformed";
    }
  }
  return { tests: [...tests.values()], unreadable, output, buildErrors };
}

/** Keeps the end of a stream, however much it brings. */
export async function capture(
  stream: ReadableStream<Uint8Array>,
  onText?: (text: string) => void,
): Promise<{ printed: string; cut: boolean }> {
  const decoder = new TextDecoder();
  let chunks: Uint8Array[] = [];
  let bytes = 0;
  for await (const chunk of stream) {
    bytes += chunk.length;
    chunks.push(chunk);
    if (bytes > MOST_BYTES) chunks = chunks.slice(-2);
    else onText?.(decoder.decode(chunk, { stream: true }));
  }
  return { printed: Buffer.concat(chunks).toString(), cut: bytes > MOST_BYTES };
}
