import { readFileSync } from "node:fs";
import { ColibriError, messageOf } from "../protocol/errors.ts";
import { resolvePaths } from "./paths.ts";

/** The `[gateway]` table, unchecked. Every command reads it, so the schema is not loaded, nor the file parsed idly. */
export function remoteSettings(): { url?: string; tunnel?: boolean } {
  const file = resolvePaths().config;
  let text: string;
  try {
    text = new TextDecoder().decode(readFileSync(file));
  } catch {
    return {};
  }
  if (!/^[^#\n]*\b(mode\W+remote|tunnel\W+true)\b/m.test(text)) return {};
  try {
    const { gateway } = Bun.TOML.parse(text) as { gateway?: { mode?: string; url?: string; tunnel?: boolean } };
    if (gateway?.mode === "remote" && typeof gateway.url !== "string") throw new Error('mode = "remote" needs url');
    return { url: gateway?.mode === "remote" ? gateway.url : undefined, tunnel: gateway?.tunnel === true };
  } catch (error) {
    throw new ColibriError("INVALID_CONFIG", `${file}: ${messageOf(error)}`);
  }
}

/** The gateway that commands go to when none is named. */
export const usualGateway = (): string | undefined => process.env.COLIBRI_URL || remoteSettings().url;
