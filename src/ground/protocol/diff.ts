export interface DiffQuestion {
  base: string;
  /** Only list the files. */
  stat?: boolean;
  /** One character a byte, so that text which is not UTF-8 survives. */
  raw?: boolean;
}

export interface Diff {
  diff: string;
  truncated: boolean;
}

/** Git's arguments for a diff that runs none of the repository's own programs. */
export const PLAIN_DIFF = ["-c", "core.quotePath=false", "diff", "--no-ext-diff", "--no-textconv", "--no-color"];

export const diffArguments = (stat?: boolean): string[] => [
  ...PLAIN_DIFF,
  ...(stat ? ["--stat=100"] : ["--binary", "--src-prefix=a/", "--dst-prefix=b/"]),
];
