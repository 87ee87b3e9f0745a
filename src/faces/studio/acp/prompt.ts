import { type ContentBlock, RequestError } from "@agentclientprotocol/sdk";
import { describeContext, type EditorContext } from "../../mcp/editor-context.ts";

/** Zed names a selection as `file:///path#L10:20`. */
function placeOf(uri: string): EditorContext {
  return { file: uri, line: Number(/^file:\/\/\/[^#]*#L(\d+)/.exec(uri)?.[1]) || undefined };
}

/** What the user typed, with each mention named in its place, and the text that came attached. */
export function readPrompt(
  blocks: ContentBlock[],
  checkout: string | undefined,
): { typed: string; attached: string[] } {
  const attached: string[] = [];
  const nameOf = (uri: string): string => describeContext(placeOf(uri), checkout).replace(/^File: /, "");
  const words = blocks.map((block) => {
    if (block.type === "text") return block.text;
    if (block.type === "resource_link") return nameOf(block.uri);
    if (block.type !== "resource" || !("text" in block.resource)) {
      throw RequestError.invalidParams(undefined, "Colibri takes only text. Nothing was submitted.");
    }
    const { uri, text } = block.resource;
    attached.push(describeContext({ ...placeOf(uri), selection: text }, checkout));
    return nameOf(uri);
  });
  const typed = words.reduce(
    (text, next) => text + (/\S$/.test(text) && /^[^\s.,;:?!)]/.test(next) ? " " : "") + next,
    "",
  );
  return { typed: typed.trim(), attached };
}
