import { expect, test } from "bun:test";
import { symlinkSync } from "node:fs";
import { join } from "node:path";
import { DONE, startWith } from "../harnesses/programs.ts";
import { git, makeRepo } from "../support/repo.ts";
import { scratch } from "../support/scratch.ts";
import { GH } from "./github.ts";

const HOST = "github.localhost";
const COMMENTS = `http://api.${HOST}/repos/owner/shop/pulls/7/comments`;

test("the real gh gives an agent every page of review comments, from the repository's own host", async () => {
  using proxy = Bun.serve({
    hostname: "127.0.0.1",
    port: 0,
    fetch({ url }) {
      if (url === `http://api.${HOST}/graphql`)
        return Response.json({ data: { repository: { url: `http://${HOST}/owner/shop` } } });
      if (!url.startsWith(COMMENTS)) return new Response(null, { status: 404 });
      const isLast = url.endsWith("?page=2");
      const comment = { path: "a.ts", line: 1, body: isLast ? "Said last" : "Said first", user: { login: "writer" } };
      return Response.json([comment], { headers: isLast ? {} : { link: `<${COMMENTS}?page=2>; rel="next"` } });
    },
  });
  const repo = makeRepo();
  git(repo, "remote", "add", "origin", `http://${HOST}/owner/shop.git`);
  const login = (host) => `${host}:\n  user: owner\n  oauth_token: made-up\n`;
  const home = scratch({ "config.yml": 'version: "1"\n', "hosts.yml": login("other.localhost") + login(HOST) });
  symlinkSync(GH, join(home, "gh"));
  const script = [{ tool: "colibri_read_forge", input: { what: "review_comments", number: 7 } }, DONE];
  const { colibri, lastSent } = await startWith("pi", script, {
    rest: `[repos.shop]\npath = "${repo}"\nread_forge = true`,
    env: {
      ...{
        PATH: `${home}:${process.env.PATH}`,
        GH_CONFIG_DIR: home,
        GH_NO_UPDATE_NOTIFIER: "1",
        GH_TELEMETRY: "false",
      },
      ...{ NO_PROXY: "127.0.0.1", HTTP_PROXY: proxy.url.origin, HTTPS_PROXY: proxy.url.origin },
    },
  });
  await colibri.finished(colibri.intake({ repo }));
  expect(lastSent()).toMatch(/Said first.*Said last/s);
});
