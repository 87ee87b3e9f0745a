import { isLoopback } from "../hosts.ts";
import type { Call } from "../shell/call.ts";
import type { Options } from "../shell/options.ts";
import { exceptLooking, type Program, type Programs, PUBLISHING } from "./program.ts";

const REMOTE_CHANGE: Program = { effect: "change_remote" };

/** Where those that only look connect to is the proxy's question. */
const onlyLooks = exceptLooking.bind(null, REMOTE_CHANGE);

const DESTRUCTIVE_QUERY =
  /\b(drop\s+(database|schema|table|user|role|keyspace)|truncate|delete\s+from|flush(all|db)|shutdown|dropDatabase|deleteMany)\b|\.drop\(/i;

function database(call: Call, options: Options): void {
  const variables = ["PGHOST", "MYSQL_HOST"].flatMap((name) => call.state.variables.get(name) ?? []);
  const inline = call.args.flatMap(
    (arg) => /^\w[\w+]*:\/\/[^/].*|(?<=\bhost=)\S+|^[\ufdd0-\ufdd3]+$/s.exec(arg)?.[0] ?? [],
  );
  const hosts = [...options.values("-h --host"), ...variables, ...inline].filter((host) => !host.startsWith("/"));
  const far = hosts.filter((host) => !isLoopback(call.shell.effects.reach(host, call.name)?.host ?? ""));
  if (far.length > 0 || DESTRUCTIVE_QUERY.test(`${call.line} ${call.streams.input}`)) call.effect("change_remote");
}

const forge = onlyLooks("view list status diff checks checkout clone download watch");

/** Programs that act on systems beyond this machine. */
export const REMOTE: Programs = {
  "kubectl oc": onlyLooks("describe logs explain top kustomize api-resources cluster-info diff", {
    options: { "-n --namespace --context --cluster -o --output": "data" },
    verbs: { get: { also: (call) => (/\bsecrets?\b/.test(call.line) ? call.effect("change_remote") : undefined) } },
  }),
  helm: onlyLooks("template lint list ls status show search history dependency package create repo", {
    verbs: { push: PUBLISHING },
  }),
  "terraform tofu terragrunt": onlyLooks("init fmt validate plan show providers graph get", {
    options: { "-chdir": "data" },
  }),
  pulumi: onlyLooks("preview about"),
  "cdk sam serverless sls": onlyLooks("synth diff ls list build validate package print local"),
  "vercel netlify wrangler firebase supabase": onlyLooks("dev build types init gen emulators:start emulators:exec"),
  [`aws gcloud gsutil bq az doctl hcloud linode-cli oci ibmcloud heroku fly flyctl railway eksctl kops kubeadm argocd flux
    nomad consul vault etcdctl rclone s3cmd mc ansible ansible-playbook salt knife cap fab dropdb dropuser mysqladmin
    pg_dropcluster sendmail mail mailx mutt ngrok cloudflared`]: REMOTE_CHANGE,
  "gh glab hub": onlyLooks("search status", {
    options: { "-R --repo": "data" },
    verbs: {
      "pr mr issue repo run workflow label": forge,
      "release gist": { ...forge, ...PUBLISHING },
      push: { effect: "push" },
      api: {
        options: { "-X --method": "data" },
        when: { "-X --method -f -F --field --raw-field --input": REMOTE_CHANGE },
      },
    },
  }),
  "psql pg_dump pg_restore mysql mariadb mysqldump mongo mongosh mongorestore redis-cli valkey-cli cqlsh sqlcmd clickhouse-client":
    {
      options: { "-h --host -c -e --command --eval -U -d -P": "data" },
      also: database,
    },
};
