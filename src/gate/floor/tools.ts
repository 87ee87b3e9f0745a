import type { Effect, EffectKind, Place } from "../../protocol/effect.ts";
import { normalHost } from "./hosts.ts";
import { Places, type Scene } from "./places.ts";

export interface ToolCall {
  tool: string;
  input: unknown;
}

const PLAIN = /^(echo|ls|pwd|true|date|sleep|touch|mkdir|git (status|diff|log|add|commit))( [\w "'.=-]*)?$/;

export function effectsOf({ tool, input }: ToolCall, scene: Scene, own: string[]): Effect[] {
  const fields = Object(input) as Record<string, unknown>;
  const one = (kind: EffectKind, target: string, place: Place = "none"): Effect[] => [
    { kind, target, key: `${kind}:${target}`, place, program: tool },
  ];
  const name = tool.toLowerCase();
  const command = String(fields.command);
  if (name === "bash") return one(PLAIN.test(command) && !command.includes("..") ? "run" : "unknown", command);
  if (name === "network") return one("network", normalHost(String(fields.host)), "outside");
  if (!["read", "write", "edit"].includes(name)) return one("tool", tool);
  const places = new Places(scene, own);
  const given = String(fields.path ?? fields.file_path).replace(/^~/, places.home);
  const path = places.resolve(given.startsWith("/") ? given : `${places.cwd}/${given}`);
  const place = path ? places.placeOf(path) : "unresolved";
  return one(name === "read" && place === "workspace" ? "read" : "write", path ?? given, place);
}
