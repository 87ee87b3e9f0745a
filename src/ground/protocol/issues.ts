import type { ZodError } from "zod";

const MOST_SHOWN = 5;

/** Words a failed validation as `key: what was expected`. */
export function describeIssues(error: ZodError): string {
  return error.issues
    .slice(0, MOST_SHOWN)
    .map((issue) => {
      if (issue.code !== "unrecognized_keys") {
        return issue.path.length > 0 ? `${issue.path.join(".")}: ${issue.message}` : issue.message;
      }
      const keys = issue.keys.slice(0, MOST_SHOWN).map((key) => [...issue.path, key.slice(0, 100)].join("."));
      return `${keys.join(", ")}: unknown key`;
    })
    .join("; ");
}
