import { z } from "zod";
import type { Ground } from "../../../ground/ledger/subject.ts";
import { contentOf } from "../rows.ts";
import { keyIn, Refusal, request } from "../servers.ts";
import type { SemanticStore } from "./store.ts";

/** Files, as opposed to the summaries that the server writes for directories. */
const FILE_LEVEL = 2;
const ALREADY_EXISTS = 409;

const Hits = z.array(z.object({ uri: z.string(), score: z.number() })).default([]);
const Found = z.object({ result: z.object({ resources: Hits, memories: Hits }) });

/** One file a record on an OpenViking server, in one directory a scope. */
export function openViking({ config }: Ground): SemanticStore | undefined {
  const server = config.current.memory.openviking;
  if (!server) return undefined;
  const directoryOf = (scope: string): string => `${server.directory}/${Bun.SHA256.hash(scope, "hex").slice(0, 16)}`;

  const ask = async (
    route: string,
    what: { body: object } | { method: "DELETE" },
    signal: AbortSignal,
  ): Promise<unknown> => {
    const url = `${server.base_url.replace(/\/+$/, "")}/api/v1${route}`;
    return (await request({ url, key: keyIn(server.api_key_env), ...what }, signal)).json();
  };
  const remove = (uri: string, signal: AbortSignal): Promise<unknown> =>
    ask(`/fs?${new URLSearchParams({ uri })}`, { method: "DELETE" }, signal);
  const put = async (uri: string, content: string, signal: AbortSignal): Promise<void> => {
    // With vectors alone the server writes no summary, which would outlive a forgotten record.
    const write = (mode: string): Promise<unknown> =>
      ask("/content/write", { body: { uri, content, mode, processing_mode: "vectors_only" } }, signal);
    await write("create").catch((error: unknown) => {
      if (error instanceof Refusal && error.status === ALREADY_EXISTS) return write("replace");
      throw error;
    });
  };

  return {
    settings: `${server.base_url} ${server.directory}`,
    batchSize: 16,
    async tryWith(text, signal) {
      const uri = `${server.directory}/trial.md`;
      await put(uri, text, signal);
      await remove(uri, signal);
    },
    async derive(changes, signal) {
      for (const { id, scope, record } of changes) {
        const uri = `${directoryOf(scope)}/${id}.md`;
        if (record) await put(uri, contentOf(record).text, signal);
        else await remove(uri, signal);
      }
      return undefined;
    },
    async search(query, scopes, limit, signal) {
      const body = { query, target_uri: scopes?.map(directoryOf) ?? server.directory, limit, level: FILE_LEVEL };
      const found = Found.safeParse(await ask("/search/find", { body }, signal));
      if (!found.success) throw new Error("OpenViking did not reply with search results.");
      const { resources, memories } = found.data.result;
      return [...resources, ...memories]
        .sort((a, b) => b.score - a.score)
        .flatMap(({ uri }) => /\/(\w+)\.md$/.exec(uri)?.[1] ?? []);
    },
  };
}
