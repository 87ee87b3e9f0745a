import type { Tx } from "../../../ground/ledger/ledger.ts";

/** A test that has been steady for this long has most likely been mended. */
const REMEMBERED_MS = 14 * 86_400_000;
const MOST_TESTS = 500;

export function rememberFlaky(tx: Tx, repo: string, tests: string[]): void {
  for (const test of tests) tx.run("INSERT OR REPLACE INTO flaky_tests VALUES (?, ?, ?)", repo, test, tx.now);
  tx.run("DELETE FROM flaky_tests WHERE repo = ? AND seen_at < ?", repo, tx.now - REMEMBERED_MS);
}

export function flakyTests(tx: Tx, repo: string): string[] {
  const newest = "SELECT test FROM flaky_tests WHERE repo = ? AND seen_at >= ? ORDER BY seen_at DESC LIMIT ?";
  return tx.all<{ test: string }>(newest, repo, tx.now - REMEMBERED_MS, MOST_TESTS).map(({ test }) => test);
}
