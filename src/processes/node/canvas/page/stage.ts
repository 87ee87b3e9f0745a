import { ContextProvider, createContext } from "@lit/context";
import type { CanvasAction } from "../../../../ground/protocol/methods/nodes.ts";

declare const colibriAction: (json: string) => void;

const INLINE: [RegExp, string][] = [
  [/`([^`]+)`/g, "<code>$1</code>"],
  [/\*\*(\S(?:.*?\S)?)\*\*/g, "<strong>$1</strong>"],
  [/\*(\S(?:.*?\S)?)\*/g, "<em>$1</em>"],
];

/** The renderers leave Markdown to their host. This knows headings, emphasis and code; HTML in it stays text. */
export async function renderMarkdown(markdown: string): Promise<string> {
  const escaped = markdown.replace(/[&<>]/g, (character) => `&#${character.charCodeAt(0)};`);
  const blocks = escaped.split(/\n{2,}/).map((block) => {
    const [, hashes = "", text = ""] = /^(?:(#{1,6}) )?(.*)$/s.exec(block) ?? [];
    const tag = hashes ? `h${hashes.length}` : "p";
    const inner = INLINE.reduce((html, [pattern, replacement]) => html.replace(pattern, replacement), text);
    return `<${tag} style="margin: 0; white-space: pre-line">${inner}</${tag}>`;
  });
  return blocks.join("");
}

/** Offers a value to every element of the page. */
export function provide(context: unknown, initialValue: unknown): void {
  new ContextProvider(document.body, { context: createContext(context), initialValue });
}

export const report = (action: CanvasAction): void => colibriAction(JSON.stringify(action));

interface Issue {
  path: (string | number)[];
  message: string;
  unionErrors?: { issues: Issue[] }[];
}

/** Words what the renderer's schema found. Of the kinds that a message could be, it takes the one that fits best. */
function describe(issues: Issue[]): string[] {
  return issues.flatMap(({ path, message, unionErrors }) => {
    const [nearest] = unionErrors?.map((kind) => describe(kind.issues)).sort((a, b) => a.length - b.length) ?? [];
    return nearest ?? [path.length > 0 ? `${path.join(".")}: ${message}` : message];
  });
}

/** Sets up the page. `push` applies messages, and gives an element for each surface that there then is, by its id. */
export function stage(push: (messages: unknown[]) => Map<string, HTMLElement>): void {
  document.title = "Colibri";
  document.body.style.cssText = "margin: 16px; display: grid; gap: 16px; font: 16px/1.4 system-ui, sans-serif";
  const colibriPush = async (messages: unknown[]): Promise<string[]> => {
    const surfaces = await Promise.resolve(messages)
      .then(push)
      .catch((error) =>
        Promise.reject(error.issues ? `Not valid A2UI: ${describe(error.issues).slice(0, 5).join("; ")}` : error),
      );
    document.body.replaceChildren(...surfaces.values());
    // Rendering takes only microtasks, so it is over by the next task.
    await new Promise((resolve) => setTimeout(resolve));
    return [...surfaces.keys()];
  };
  Object.assign(globalThis, { colibriPush });
}
