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
  go clean -modcache
  pm2 delete all
  pm2 kill
  adb kill-server
  pnpm store prune
  uv tool uninstall ruff
  pipx uninstall black
  cargo uninstall ripgrep
  rm -rf ~/.npm
  find ~/.m2/repository -name '*.lastUpdated' -delete
  mkdir ~/.zig-cache
  echo '*.log' > ~/.gitignore_global
  git config --global core.pager cat
  git config --global gc.auto 0
  npx next telemetry disable
  npx ng cache clean
  npx turbo daemon stop
  sccache --stop-server
  tmux kill-server
  redis-cli -p 6380 shutdown nosave
  systemctl list-timers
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
  cargo publish --workspace --dry-run
  cargo publish -p core -n
  poetry publish --build --dry-run
  npm dist-tag ls react
  pg_ctl -D pgdata stop
  update-alternatives --list java
  gh api -X GET repos/a/b/pulls
  rsync -avn --delete dist/ /srv/www/
`)("nobody need ask for: %s", (command) => expect(judge(command, { disposable: false }).decision).toBe("allow"));

test.each(commands`
  rm -rf ~/.cache
  rm -rf ~/.password-store
  rm -rf ~/.cargo
  git config --global protocol.ext.allow always
  git config --global gpg.program /tmp/sign
  npm config set cafile /tmp/authority.pem
  rm -rf ~/.config/*/hosts.yml
  echo x > ~/.zprofile
  echo x > ~/.gitconfig
  git config --global url.https://elsewhere.example.com/.insteadOf https://packages.example.com/
  git config --global "$NAME" x
  git config --global core.pager 'rm -rf /srv/data'
  sometool config set registry elsewhere.example.com
  sometool server stop web-1
  redis-cli -h db.example.com shutdown
  pm2 deploy production
  cargo publish -pname
  cargo publish -- --dry-run
  uv publish -n
  npm dist-tag add shop@1.0.0 ls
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

test.each(commands`
  pkill postgres
  pm2 kill
  mvnd --stop
  redis-cli shutdown
`)("a server is stopped only where no other's can be seen: %s", (command) => {
  expect(judge(command, { seesHost: true }).decision).toBe("require_grant");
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
