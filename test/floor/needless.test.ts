import { expect, test } from "bun:test";
import { startColibri } from "../support/colibri.ts";
import { makeRepo } from "../support/repo.ts";
import { writeFiles } from "../support/scratch.ts";
import { commands, judge } from "./judge.ts";

const ONLY_IN_A_TASK = commands`
  mkdir -p ~/.cache/foo
  mkdir -p /sandbox/home/.cache/foo
  mkdir -p $HOME/.local/bin && cp tool $HOME/.local/bin/
  rm -rf ~/.m2/repository/com/acme
  mkdir -p ~/.config/ruff && echo x > ~/.config/ruff/ruff.toml
  echo fund=false >> ~/.npmrc
  python3 -m venv ~/.venvs/x
  git config --global pull.rebase true
  npm config set fund false
  poetry config virtualenvs.in-project true
  go env -w GOFLAGS=-mod=mod
  pkill -f redis-server
  killall postgres
  pm2 stop app
  git push --dry-run
  kubectl apply --dry-run=client -f k.yaml
  helm upgrade --install x . --dry-run
  aws s3 sync . s3://b --dryrun
  apt-get install --dry-run jq
  apt-get -s install jq
  apt -sq upgrade
  kubectl rollout status deploy/x
  terraform state list
  fly status
  docker system df
`;

test.each(ONLY_IN_A_TASK)("a task need not ask for, though someone's own agent must: %s", (command) => {
  expect([true, false].map((disposable) => judge(command, { disposable }).decision)).toEqual([
    "allow",
    "require_grant",
  ]);
});

test.each(commands`
  pnpm -r publish --access public --dry-run
  cargo publish -p foo --allow-dirty --dry-run
  gh api -X GET repos/a/b/pulls
  rsync -avn --delete dist/ /srv/www/
`)("nobody need ask for: %s", (command) => expect(judge(command, { disposable: false }).decision).toBe("allow"));

test.each(commands`
  rm -rf ~/.cargo
  rm -rf ~/.cache/*
  echo x > ~/.cache/../.bashrc
  echo x > ~/.claude/settings.json
  ln -s /etc ~/.cache/etc && echo x > ~/.cache/etc/hosts
  npm config set registry https://elsewhere.example.com
  kubectl apply --dry-run=none -f k.yaml
  kubectl exec pod -- reset --dry-run
  kubectl delete namespace status
  aws s3 rm list
  dropdb status
  apt-get -s no install jq
  apt-get -s install $PACKAGES
  apt-get --simulate -o APT::Get::Simulate=false install jq
  rsync -a --exclude -n dist/ /srv/www/
  rsync -an --no-dry-run dist/ /srv/www/
  rsync -an $MORE dist/ /srv/www/
  gh api -X GET -X DELETE repos/a/b
`)("a look-alike still asks: %s", (command) => expect(judge(command).decision).toBe("require_grant"));

test("a server is stopped by name only where no other's can be seen", () => {
  expect(judge("pkill postgres", { seesHost: true }).decision).toBe("require_grant");
});

test("a committed file is no secret, until its owner puts one in it", async () => {
  const colibri = await startColibri();
  const repo = makeRepo({ ".env.development": "PORT=3000\n" });
  writeFiles(repo, { ".env.local": "KEY=planted\n" });
  const decisionOn = async (file) => {
    const call = { tool: "bash", input: { command: `cat ${file}` }, workspace: repo, disposable: true };
    return (await colibri.call("gate.check", call)).decision;
  };
  expect([await decisionOn(".env.development"), await decisionOn(".env.local")]).toEqual(["allow", "require_grant"]);
  const task = await colibri.finished(colibri.script(["run: cat .env.development"], { repo }));
  expect(await colibri.output(task.id)).toContain("PORT=3000");
  writeFiles(repo, { ".env.development": "KEY=planted\n" });
  expect(await decisionOn(".env.development")).toBe("require_grant");
});
