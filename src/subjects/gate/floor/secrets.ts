import { HOME } from "./places.ts";
import { BELOW, isPattern, lastName, mayName } from "./text.ts";

const steps = (list: string): string[][] => list.split(/\s+/).map((path) => path.split("/"));

/** Wherever one of these appears in a path outside the workspace, all beneath it is secret. */
const STORES = steps(`.ssh .aws .azure .gnupg .kube .docker .oci .password-store .netrc .npmrc .yarnrc.yml .pypirc
  .git-credentials .pgpass .my.cnf .s3cfg .boto .vault-token .terraformrc .terraform.d .env .envrc .secrets .mozilla
  .bash_history .zsh_history .psql_history .mysql_history .claude.json .claude/.credentials.json .codex/auth.json
  .pi/agent/auth.json .cargo/credentials .cargo/credentials.toml .gem/credentials .m2/settings.xml
  .gradle/gradle.properties .config/gh .config/hub .config/gcloud .config/op .config/rclone .config/doctl .config/sops
  .config/stripe .config/containers/auth.json .cache/huggingface/token .local/share/opencode/auth.json
  .config/git/credentials .config/google-chrome .config/chromium .local/share/keyrings Library/Keychains
  .config/github-copilot .fly .databrickscfg .kaggle .bundle/config etc/mysql/debian.cnf
  etc/shadow etc/shadow- etc/gshadow etc/master.passwd etc/spwd.db etc/sudoers etc/sudoers.d etc/ssl/private
  etc/letsencrypt etc/wireguard etc/kubernetes etc/krb5.keytab run/secrets run/credentials`);

const KEY_FILE =
  /\/(id_(rsa|dsa|ecdsa|ed25519)\w*|ssh_host_[^/.]*|credentials|token|(credentials|secrets?|auth|tokens?|\w{0,16}creds)\.(json|ya?ml|toml|txt|xml|csv)|(?<!^\/etc\/ssl\/certs\/)(?![^/]*(ca|cert|chain|pub))[^/]*\.pem|[^/]*\.(key|p12|pfx|kdbx|tfstate))$/;
const LIVE_MEMORY = /^\/(proc\/.*\/(environ|mem)|proc\/kcore|dev\/(k?mem|[shv]d[a-z]|xvd|nvme|disk|ada\d).*)$/s;

/** Directories that have secrets somewhere beneath them. */
const HOLDER =
  /^(\/|\/etc(\/ssh|\/ssl)?|\/home|\/Users|(\/root|\/(usr\/home|home|Users)\/[^/]+)(\/\.(config|local))?)$/;

const SOURCE_FILE = /\.(pyi?|[cm]?[jt]sx?|[ch](pp)?|go|rs|java|rb|html|css|md|rst)$/;

/** A file of settings such as `.env.local`, which by custom holds a project's keys. */
export function isDotenv(path: string): boolean {
  const name = lastName(path);
  if (isPattern(name)) return name.startsWith(".e") && mayName(name, ".env");
  return /^\.env(\.|$)/.test(name) && !/\.(example|sample|template|dist|defaults|test|schema)$/.test(name);
}

/** Whether a path outside the workspace names credentials, or with `deep`, a directory that holds some. */
export function isSecret(path: string, deep: boolean, home: string): boolean {
  const given = path.split("/");
  const isStore = (store: string[]): boolean =>
    given.some((_, start) => store.every((name, step) => isNamed(given[start + step] ?? "", name, step)));
  if (STORES.some(isStore) || KEY_FILE.test(path) || LIVE_MEMORY.test(path) || isDotenv(path)) return true;
  const below = given.findIndex((step) => step.includes(BELOW) || (deep && step === "*"));
  if ((below < 0 && !deep) || SOURCE_FILE.test(path)) return false;
  const top = below < 0 ? path : given.slice(0, below).join("/") || "/";
  return HOLDER.test(top) || top === home || top === HOME;
}

/** A bare wildcard is taken for a store's name only once the path has entered the store's parent. */
const isNamed = (step: string, name: string, index: number): boolean =>
  (index > 0 || /[\w.]/.test(step)) && !step.includes(BELOW) && mayName(step, name);
