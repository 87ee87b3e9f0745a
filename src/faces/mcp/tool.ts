import { z } from "zod";
import type { Calls } from "../../ground/client/client.ts";
import { type MethodName, methods, type Params, type Result } from "../../ground/protocol/methods.ts";
import type { Tool } from "../../ground/protocol/tools.ts";
import type { Guards } from "./guards.ts";

export const PAGE_LENGTH = 20;

/** A tool of the bridge. Whatever it leaves unsaid is its method's. */
export interface BridgeTool extends Tool {
  description: string;
  input: z.ZodType;
  /** Fields that it does not name are dropped from the result. */
  output: z.ZodType;
  run(daemon: Calls, input: never, guards: Guards): Promise<unknown>;
}

type ParamsSchema<Name extends MethodName> = (typeof methods)[Name]["params"];

interface Options<Name extends MethodName, Input> {
  description?: string;
  input?: Input & z.ZodType;
  output?: z.ZodType;
  /** Makes the method's params from the tool's input. */
  params?(input: z.output<Input>, guards: Guards, daemon: Calls): Params<Name> | Promise<Params<Name>>;
  /** Makes the tool's output from the method's result. */
  result?(result: Result<Name>, input: z.output<Input>): unknown;
}

export function tool<Name extends MethodName, Input = ParamsSchema<Name>>(
  { method, does }: Tool & { method: Name },
  options: Options<Name, Input> = {},
): BridgeTool {
  const { help, params, result } = methods[method];
  return {
    method,
    does,
    description: options.description ?? help,
    input: options.input ?? params,
    output: options.output ?? result,
    async run(daemon, input, guards) {
      const sent = options.params ? await options.params(input, guards, daemon) : input;
      const reply = await daemon.call<Name>(method, ...([sent] as never));
      return options.result ? options.result(reply, input) : reply;
    },
  };
}

export const paramsOf = <Name extends MethodName>(method: Name): ParamsSchema<Name> => methods[method].params;

export const Limit = z.int().min(1).max(100).default(PAGE_LENGTH);
export const Cursor = z.string().regex(/^\d+$/).optional().describe("The `next` of the page before");
export const Next = z.string().optional().describe("Set when there is more");

/** A page of a list or a text that the daemon gives whole. */
export function pageOf<Whole extends string | unknown[]>(
  whole: Whole,
  { cursor, limit }: { cursor?: string; limit: number },
): { page: Whole; next?: string } {
  const start = Number(cursor ?? 0);
  const splitsPair = typeof whole === "string" && (whole.codePointAt(start + limit - 1) ?? 0) > 0xffff;
  const end = start + limit + (splitsPair ? 1 : 0);
  return { page: whole.slice(start, end) as Whole, next: end < whole.length ? String(end) : undefined };
}

/** A tool that reads a page of the one list that its method gives. */
export function pagedTool<Name extends MethodName, Key extends keyof Result<Name> & string, Item>(
  method: Name,
  key: Key,
  row: z.ZodType,
  compact: (item: Item) => unknown = (item) => item,
): BridgeTool {
  return tool(
    { method, does: "reads" },
    {
      input: z.strictObject({ limit: Limit, cursor: Cursor }),
      output: z.object({ [key]: z.array(row), total: z.number(), next: Next }),
      params: () => ({}) as Params<Name>,
      result(result, input) {
        const whole = result[key] as Item[];
        const { page, next } = pageOf(whole, input);
        return { [key]: page.map(compact), total: whole.length, next };
      },
    },
  );
}
