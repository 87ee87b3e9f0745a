import { isLoopback } from "../hosts.ts";
import type { Call } from "../shell/call.ts";
import type { Options } from "../shell/options.ts";
import { escapes, mayWrap } from "./other.ts";
import { exceptLooking, type Program, type Programs, PUBLISHING } from "./program.ts";
import { takeTargetAtItsWord } from "./signs.ts";

const REMOTE_CHANGE: Program = { effect: "change_remote" };

/** Where those that only look connect to is the proxy's question. */
const onlyLooks = exceptLooking.bind(null, REMOTE_CHANGE);

const DESTRUCTIVE_QUERY =
  /\b(drop\s+(database|schema|table|user|role|keyspace)|truncate|delete\s+from|flush(all|db)|dropDatabase|deleteMany)\b|\.drop\(/i;

function actsOn(call: Call, hosts: string[]): void {
  const far = hosts.filter((host) => !isLoopback(call.shell.effects.reach(host, call.name)?.host ?? ""));
  if (far.length > 0) call.effect("change_remote");
}

function database(call: Call, options: Options): void {
  escapes(call);
  const variables = ["PGHOST", "MYSQL_HOST"].flatMap((name) => call.state.variables.get(name) ?? []);
  const inline = call.args.flatMap(
    (arg) =>
      /^\w[\w+]*:\/\/[^/].*|^(?:[\w-]+\.){2,8}\w+(?::\d+)?\/\w+$|(?<=\bhost=)\S+|^[\ufdd0-\ufdd3]+$/s.exec(arg)?.[0] ??
      [],
  );
  const hosts = [...options.values(call.name === "sqlcmd" ? "-S" : "-h --host"), ...variables, ...inline].filter(
    (host) => !host.startsWith("/"),
  );
  actsOn(call, hosts);
  const query = `${call.line} ${call.streams.input}`;
  if (DESTRUCTIVE_QUERY.test(query) || (!call.isSandboxed && /\bshutdown\b/i.test(query))) call.effect("change_remote");
}

const forge = onlyLooks("view list status diff checks checkout clone download watch");

/** Programs that act on systems beyond this machine. */
export const REMOTE: Programs = {
  "kubectl oc": onlyLooks("describe logs explain top kustomize api-resources cluster-info diff", {
    options: { "-n --namespace --context --cluster --kubeconfig -o --output": "data" },
    verbs: { get: { also: (call) => (/\bsecrets?\b/.test(call.line) ? call.effect("change_remote") : undefined) } },
  }),
  helm: onlyLooks("template lint list ls status show search history dependency package create repo", {
    verbs: { push: PUBLISHING },
  }),
  "terraform tofu terragrunt": onlyLooks("init fmt validate plan show providers graph get", {
    options: { "-chdir": "data" },
  }),
  "minikube kind k3d helmfile skaffold tilt vagrant cdktf sst kamal azd": {
    verbs: { "delete destroy remove down deploy apply sync": REMOTE_CHANGE },
    also: mayWrap,
  },
  "restic borg kopia": onlyLooks("snapshots list ls check info"),
  "prisma sequelize sequelize-cli knex alembic flyway dbmate drizzle-kit sqlx diesel typeorm": {
    also(call) {
      const given = call.args.map((arg) => arg.replace(/^-[\w-]+=(jdbc:)?/, ""));
      const urls = [call.state.variables.get("DATABASE_URL") ?? "", ...given];
      actsOn(
        call,
        urls.filter((url) => url.includes("://") && !url.startsWith("sqlite")),
      );
      for (const arg of call.args) if (/^(db|schema):/.test(arg)) takeTargetAtItsWord(call, arg);
    },
  },
  rails: {
    also(call) {
      if (/^prod/.test(call.state.variables.get("RAILS_ENV") ?? "")) call.effect("change_remote");
    },
  },
  pulumi: onlyLooks("preview about"),
  "cdk sam serverless sls": onlyLooks("synth diff ls list build validate package print local"),
  "vercel netlify wrangler firebase supabase": onlyLooks("dev build types init gen emulators:start emulators:exec"),
  [`aws awscli gcloud gsutil bq az doctl hcloud linode-cli oci ibmcloud heroku fly flyctl railway eksctl kops kubeadm argocd flux
    nomad consul etcdctl rclone s3cmd mc ansible-playbook knife s5cmd azcopy openstack scw vultr-cli rabbitmqctl nats
    pscale neonctl turso`]: onlyLooks(""),
  [`vault ansible salt cap fab dropdb dropuser kafka-topics kafka-topics.sh pg_dropcluster dput surge sendmail mail mailx
    mutt ngrok cloudflared`]: REMOTE_CHANGE,
  "mysqladmin mariadb-admin": onlyLooks("ping status"),
  "gh glab hub": onlyLooks("search status", {
    options: { "-R --repo": "data" },
    verbs: {
      "pr mr issue repo run workflow label": forge,
      "release gist": { ...forge, ...PUBLISHING },
      auth: { ...REMOTE_CHANGE, verbs: { status: { when: { "-t --show-token": REMOTE_CHANGE } } } },
      push: { effect: "push" },
      api: {
        options: { "-X --method": "data" },
        also(call, options) {
          const sends = options.has("-f -F --field --raw-field --input");
          const [method = sends ? "POST" : "GET", ...others] = options.values("-X --method");
          if (method.toUpperCase() !== "GET" || others.length > 0) call.effect("change_remote");
        },
      },
    },
  }),
  "psql pg_dump pg_restore mysql mariadb mysqldump mongo mongosh mongorestore redis-cli valkey-cli cqlsh sqlcmd clickhouse-client pgcli mycli usql cockroach":
    {
      options: { "-h --host -c -e --command --eval -U -d -P -S": "data" },
      also: database,
    },
};
