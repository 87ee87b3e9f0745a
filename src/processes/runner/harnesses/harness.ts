import type { EventOfType } from "../../../ground/protocol/attempt-event.ts";
import type { AgentTool } from "../../../ground/protocol/methods/skills.ts";
import type { Attempt } from "../attempt.ts";
import type { Box } from "../box.ts";
import type { Guard } from "../gate/guard.ts";
import type { Meter } from "../meter/meter.ts";

/** The lifecycle events that a harness translates its program's output into. */
export type HarnessEvent =
  | EventOfType<"conversation" | "message" | "tool_start" | "note">
  /** `ran` says whether the tool was run, where that is not simply whether it succeeded. */
  | (EventOfType<"tool_end"> & { ran?: boolean });

/** A server that speaks MCP over HTTP, on the sandbox's loopback. */
export interface McpServer {
  name: string;
  url: string;
}

export interface HarnessContext {
  attempt: Attempt;
  box: Box;
  guard: Guard;
  /** Passed on where the harness can use them. */
  mcpServers?: McpServer[];
  /** What the first of them offers, for a harness that must know before it starts. */
  listTools?(): Promise<AgentTool[]>;
  /** Absent when the agent has no provider. */
  meter?: Meter;
  /** The id from an earlier `conversation` event, if that conversation is to be carried on. */
  resume?: string;
  emit(event: HarnessEvent): void;
}

export interface TurnFailure {
  ok: false;
  reason: "model_error" | "agent_error";
  detail: string;
}

export type TurnEnd = { ok: true } | TurnFailure;

export interface Conversation {
  /** Gives the agent a prompt, and resolves when it has finished with it. The verdict comes from its events. */
  turn(prompt: string): Promise<TurnEnd>;
  /** Adds a message to the turn in progress. Without this, messages wait for the next turn. */
  steer?(text: string): void;
  /** Resolves if a program that stays up between turns ends. */
  died?: Promise<TurnFailure>;
  close(): Promise<void>;
}

/** Claude Code and ACP agents would take text that starts with a slash for a command of their own. */
export const asPlainPrompt = (text: string): string => text.replace(/^(?=\s*\/)/, "Task: ");

/** A program with all that gates, meters and equips it. The flags of its headless or interactive mode are added to this. */
export interface Launch {
  argv: string[];
  env: Record<string, string>;
  readOnly: string[];
}

/** One kind of agent program. */
export interface Harness {
  /** How the tool runs that it reports are matched with the gate's verdicts; `by-id` by default. */
  asks?: "by-id" | "by-count" | "never";
  /** It follows a script, so there is no use in asking it for a closing statement. */
  scripted?: boolean;
  /** It cannot be kept from loading the instruction files in its workspace. */
  readsRuleFiles?: boolean;
  /** Whether its conversation is still on this machine. By default that is kept in the task's home. */
  canResume?(attempt: Attempt): boolean;
  open(context: HarnessContext): Promise<Conversation>;
}

export const whyStopped = (reason: string | undefined): string =>
  reason === "length"
    ? "The model's reply was cut off for its length. Its context window may be full, or max_output_tokens too low."
    : `The model stopped with reason ${reason}.`;
