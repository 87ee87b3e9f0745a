import type { Approval } from "../../ground/protocol/methods/gate.ts";

/** One argument of a call, or with no name the whole of it. */
interface CallPart {
  name?: string;
  text: string;
}

function partsOf(value: unknown, name: string): CallPart[] {
  const inner = typeof value === "object" && value !== null ? Object.entries(value) : [];
  if (inner.length === 0) return [{ name, text: typeof value === "string" ? value : JSON.stringify(value) }];
  return inner.flatMap(([key, one]) => partsOf(one, name ? `${name} › ${key}` : key));
}

/** All of a call, as people read it. The daemon words a command as itself, and any other tool's arguments as JSON. */
export function callParts({ kind, tool, summary }: Pick<Approval, "kind" | "tool" | "summary">): CallPart[] {
  if (kind !== "call" || tool.toLowerCase() === "bash" || !summary.startsWith('{"')) return [{ text: summary }];
  try {
    // A file's path must not be lost behind its content.
    const isPath = ({ name }: CallPart): number => Number(name === "path" || name === "file_path");
    return partsOf(JSON.parse(summary), "").sort((a, b) => isPath(b) - isPath(a));
  } catch {
    return [{ text: summary }];
  }
}

export const callLine = (approval: Pick<Approval, "kind" | "tool" | "summary">): string =>
  callParts(approval)
    .map(({ name, text }) => (name ? `${name}: ${text}` : text))
    .join(" · ");
