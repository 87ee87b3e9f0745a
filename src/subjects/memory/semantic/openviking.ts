import { z } from "zod";
import type { Ground } from "../../../ground/ledger/subject.ts";
import { clipEnd } from "../../../ground/protocol/clip.ts";
import { contentOf } from "../rows.ts";
import { keyIn, Refusal, request } from "../servers.ts";
import { LONGEST_INPUT, MAY_BE_TOO_LONG, shortening } from "./shortening.ts";
import type { SemanticStore } from "./store.ts";

/** Files, as opposed to the summaries that the server writes for directories. */
const FILE_LEVEL = 2;
const ALREADY_EXISTS = 409;
/** In a search, the server passes on a refusal by its embedding model as a 503. */
const QUERY_MAY_BE_TOO_LONG = [...MAY_BE_TOO_LONG, 503];

/** The directories of 0.1.0 that this process has removed, by server. */
const cleared = new Set<string>();

const Hits = z.array(z.object({ uri: z.string(), score: z.number() })).default([]);
const Found = z.object({ result: z.object({ resources: Hits, memories: Hits }) });

/**
 * One file a record on an OpenViking server, each in a directory of its own beneath its scope's. After a deletion the
 * server summarises the files that lay beside it, and carries that up through every directory above. A record that was
 * forgotten later would live on in those summaries, so no record lies beside another.
 */
export function openViking({ config }: Ground): SemanticStore | undefined {
  const server = config.current.memory.openviking;
  if (!server) return undefined;
  /** Where 0.1.0 put a scope's records side by side. */
  const flatDirectoryOf = (scope: string): string =>
    `${server.directory}/${Bun.SHA256.hash(scope, "hex").slice(0, 16)}`;
  const directoryOf = (scope: string): string => `${flatDirectoryOf(scope)}-records`;
  const placeOf = ({ scope, id }: { scope: string; id: string }): string => `${directoryOf(scope)}/${id}`;

  const ask = async (
    route: string,
    what: { body: object } | { method: "DELETE" },
    signal: AbortSignal,
  ): Promise<unknown> => {
    const url = `${server.base_url.replace(/\/+$/, "")}/api/v1${route}`;
    return (await request({ url, key: keyIn(server.api_key_env), ...what }, signal)).json();
  };
  const remove = (uri: string, signal: AbortSignal): Promise<unknown> =>
    ask(`/fs?${new URLSearchParams({ uri, recursive: "true" })}`, { method: "DELETE" }, signal);
  // With vectors alone the server writes no summary. Unless it is told to wait, it does not say when embedding fails.
  const write = (uri: string, content: string, mode: "create" | "replace"): object => ({
    uri,
    content,
    mode,
    processing_mode: "vectors_only",
    wait: true,
  });
  const put = (uri: string, text: string, signal: AbortSignal): Promise<unknown> =>
    shortening(Math.min(text.length, LONGEST_INPUT), (length) => {
      const content = clipEnd(text, length);
      return ask("/content/write", { body: write(uri, content, "create") }, signal).catch((error: unknown) => {
        if (!(error instanceof Refusal && error.status === ALREADY_EXISTS)) throw error;
        return ask("/content/write", { body: write(uri, content, "replace") }, signal);
      });
    });

  return {
    settings: `${server.base_url} ${server.directory} apart`,
    batchSize: 16,
    async tryWith(text, signal) {
      const uri = `${server.directory}/trial.md`;
      await put(uri, text, signal);
      await remove(uri, signal);
    },
    async derive(changes, signal) {
      for (const flat of changes.map(({ scope }) => flatDirectoryOf(scope))) {
        if (!cleared.has(server.base_url + flat)) await remove(flat, signal);
        cleared.add(server.base_url + flat);
      }
      for (const change of changes) if (!change.record) await remove(placeOf(change), signal);
      const writes = changes.flatMap(({ record }) =>
        record ? put(`${placeOf(record)}/${record.id}.md`, contentOf(record).text, signal) : [],
      );
      // A file is locked while it is written, so none may still be on its way when a failed batch is tried again.
      await Promise.allSettled(writes);
      await Promise.all(writes);
      return undefined;
    },
    async search(query, scopes, limit, signal) {
      const where = { target_uri: scopes?.map(directoryOf) ?? server.directory, limit, level: FILE_LEVEL };
      const find = (length: number): Promise<unknown> =>
        ask("/search/find", { body: { query: clipEnd(query, length), ...where } }, signal);
      const found = Found.safeParse(await shortening(query.length, find, QUERY_MAY_BE_TOO_LONG));
      if (!found.success) throw new Error("OpenViking did not reply with search results.");
      const { resources, memories } = found.data.result;
      return [...resources, ...memories].flatMap(({ uri, score }) => {
        const id = /\/(\w+)\.md$/.exec(uri)?.[1];
        return id ? { id, score } : [];
      });
    },
  };
}
