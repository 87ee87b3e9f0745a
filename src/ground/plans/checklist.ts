import { Lexer, type MarkedToken, type Token, type Tokens } from "marked";
import { readFrontMatter } from "../project/front-matter.ts";
import { fieldNamed } from "./fields.ts";
import { type Entry, passedOver, quoted, type WrittenPlan } from "./written.ts";

/** A box at the start of a line, also as people mistype it or a word processor rewrites it: `-[] Add`, `• [X] Add`, `☐ Add`. */
export const BOX = /^([ \t>]*)(?:([-*+•–]|\d+[.)])[ \t]*)?(?:\[([ xX]?)\](?![(:[])|(☐)|[☑☒])[ \t]*(?=\S)/gm;
/** Obsidian and others mark an item that was dropped, put off or begun with a sign of their own. */
const OTHER_MARK = /^\[[^\w\s]\] /;
const HTML_COMMENT = /<!--[\s\S]*?(?:-->|$)/g;
const OBSIDIAN_COMMENT = /^%%$[\s\S]*?^%%$/gm;
const DEEPEST_INDENT = 200;

function withStandardBoxes(text: string): string {
  return text.replace(BOX, (_, indent: string, bullet = "-", mark?: string, empty?: string) => {
    const isOpen = empty !== undefined || mark?.trim() === "";
    return `${indent}${bullet.replace(/[•–]/, "-")} [${isOpen ? " " : "x"}] `;
  });
}

const blocksOf = (markdown: string): Token[] => new Lexer({ gfm: true }).blockTokens(markdown);

/**
 * The items of every list, also in a quote or a callout. Markdown takes a list for code if it is indented too far, and
 * for part of the text or HTML that it follows too closely, which its author did not mean.
 */
function itemsIn(tokens: Token[]): Tokens.ListItem[] {
  return (tokens as MarkedToken[]).flatMap((token) => {
    if (token.type === "list") return token.items;
    if (token.type === "blockquote") return itemsIn(token.tokens);
    if (token.type === "code") return token.codeBlockStyle === "indented" ? itemsIn(blocksOf(token.text)) : [];
    if (token.type !== "html" && token.type !== "paragraph" && token.type !== "text") return [];
    const text = token.raw.replace(HTML_COMMENT, "");
    const start = text.search(BOX);
    return start > 0 ? itemsIn(blocksOf(text.slice(start).replace(/^[ \t]*<.*/gm, ""))) : [];
  });
}

const hasBoxes = (items: Tokens.ListItem[]): boolean =>
  items.some((item) => item.task || hasBoxes(itemsIn(item.tokens)));
const titleOf = ({ text }: Tokens.ListItem): string => text.split("\n", 1)[0]?.trim() ?? "";

function taskOf(item: Tokens.ListItem): Entry {
  const title = titleOf(item);
  return { place: quoted(title), fields: { title, description: item.text.replace(/^.*/, "").trim() } };
}

/**
 * Each open box is a task, and what stands under it is its description, further boxes included. A text of nothing but
 * headings and lists needs no boxes. Settings in the front matter are the defaults.
 */
export function readChecklist(text: string): WrittenPlan {
  const { fields = {}, body = text } = readFrontMatter(text) ?? {};
  if (new RegExp(`^[-*+>\\d.) \t]{${DEEPEST_INDENT}}`, "m").test(body))
    throw new Error(`a list may be indented by at most ${DEEPEST_INDENT} columns`);
  const blocks = blocksOf(withStandardBoxes(body.replace(OBSIDIAN_COMMENT, "")));
  const open: Tokens.ListItem[] = [];
  const closed: string[] = [];
  const boxless: string[] = [];
  const sort = (item: Tokens.ListItem): void => {
    const inner = itemsIn(item.tokens);
    const isClosed = item.checked || OTHER_MARK.test(item.text) || /^~~.*~~$/.test(titleOf(item));
    if (item.task && !isClosed) return void open.push(item);
    if (isClosed) closed.push(titleOf(item));
    else if (!hasBoxes(inner)) boxless.push(titleOf(item));
    if (hasBoxes(inner)) inner.forEach(sort);
  };

  const items = itemsIn(blocks);
  if (hasBoxes(items)) items.forEach(sort);
  else if (items.length > 0 && blocks.every(({ type }) => /^(list|heading|space|hr)$/.test(type))) open.push(...items);
  else throw new Error("it has no checklist. Start each task's line with - [ ]");

  const tabled = (blocks as MarkedToken[]).flatMap((block) =>
    block.type === "table" ? block.rows.map(([first]) => first?.text ?? "") : [],
  );
  const settings = Object.entries(fields).filter(
    ([key]) => !/^(title|description|name|key|undefined)$/.test(String(fieldNamed(key))),
  );
  return {
    defaults: { place: "the front matter", fields: Object.fromEntries(settings) },
    tasks: open.map(taskOf),
    leftOut: [...passedOver(closed, "ticked or struck out"), ...passedOver([...boxless, ...tabled], "without a box")],
  };
}
