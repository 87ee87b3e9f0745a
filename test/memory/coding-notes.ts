/**
 * Notes of the kind that agents leave, each with questions that it should answer. Several share most of their words
 * with another. Written for this project, and model-labelled.
 */
const CODING_NOTES = [
  [
    "The date tests fail unless TZ=UTC is set, because the fixtures hold local times.",
    "why do date tests fail locally",
  ],
  [
    "The integration tests need Postgres on port 5433; start it with docker compose up db.",
    "how to start the database for integration tests",
  ],
  [
    "Flaky test: checkout.spec.ts times out when the payment mock starts slowly. Raise mockStartupMs.",
    "checkout.spec.ts timeout",
    "mock_startup_ms",
  ],
  [
    "getUserById returns null for soft-deleted users. Use getUserByIdIncludingDeleted in admin code.",
    "getUserById returns null",
    "look up a deleted user",
  ],
  [
    "getUserByEmail lower-cases its argument, and the users table has a unique index on lower(email).",
    "get_user_by_email",
    "is email case sensitive",
  ],
  ["src/cart/total.ts rounds each line before summing, to match the invoices.", "src/cart/total.ts", "cart rounding"],
  ["src/orders/total.ts sums first and rounds once. Do not unify it with the cart.", "src/orders/total.ts"],
  [
    "TypeError: Cannot read properties of undefined (reading 'sku') means that the cart was loaded without its items relation.",
    "TypeError: Cannot read properties of undefined (reading 'sku')",
  ],
  ["TypeError: fetch failed in the tests means that the mock server is not listening yet.", "TypeError: fetch failed"],
  [
    "error: linker `cc` not found. Install build-essential in the image before cargo build.",
    "cargo cannot find the linker",
  ],
  [
    "error[E0502]: cannot borrow `self.cache` as mutable. Clone the key before calling entry().",
    "E0502",
    "error: cannot borrow as mutable",
  ],
  [
    "ECONNREFUSED 127.0.0.1:6379 in CI: the redis service needs a health check before the job starts.",
    "ECONNREFUSED 127.0.0.1:6379",
  ],
  [
    "npm ci fails with ERESOLVE since react 19.1.0; keep react-select pinned at 5.8.3.",
    "ERESOLVE",
    "which version of react-select",
  ],
  ["parser: tabs count as four columns in error positions.", "column numbers wrong with tabs"],
  [
    "parser: the lexer drops a byte order mark, so offsets are off by three for such files.",
    "parser offsets off by three",
  ],
  [
    "Never edit files under gen/. Run make proto to regenerate them from the .proto sources.",
    "regenerating protobuf files with make",
  ],
  ["Migrations are forward only. To undo one, write a new migration.", "how do I undo a migration"],
  [
    "Adding an index to orders locks the table; use CREATE INDEX CONCURRENTLY outside a transaction.",
    "add index without locking",
  ],
  [
    "MAX_RETRIES is 5 in production and 0 in tests, so retry logic is covered only by retry.test.ts.",
    "maxRetries in tests",
  ],
  [
    "The webhook handler must be idempotent: the payment provider delivers events more than once.",
    "duplicate webhook delivery",
  ],
  ["Session cookies are SameSite=Lax, which breaks login inside the embedded iframe.", "login broken in iframe"],
  [
    "The C++ addon builds only with gcc 12 or newer, because it uses std::expected.",
    "C++ compiler version",
    "std::expected",
  ],
  ["The C# client is generated from openapi.yaml and lives in another repository.", "where is the C# client"],
  ["Use --frozen-lockfile in CI, or the install silently updates the lockfile.", "--frozen-lockfile"],
  [
    "The linter forbids default exports, except in pages/, where the framework needs them.",
    "are default exports allowed",
  ],
  ["Money is stored as integer cents. Never use floats for prices.", "how are prices stored"],
  [
    "The search index is rebuilt nightly by jobs/reindex.py, which takes about 40 minutes.",
    "reindex.py",
    "who rebuilds the search index",
  ],
  ["ModuleNotFoundError: No module named 'yaml' is fixed by installing PyYAML, not yaml.", "No module named yaml"],
  [
    "On Windows the log is in C:\\ProgramData\\shop\\server.log and is locked while the service runs.",
    "server.log location on Windows",
  ],
  ["Le déploiement échoue si la clé de région n'est pas définie.", "deploiement echoue"],
  ["Die Größe des Zwischenspeichers steht in cache.toml.", "grosse zwischenspeichers"],
  ["数据库连接池的大小不能超过二十，否则测试会超时。", "连接池大小"],
  ["ビルドキャッシュを削除するとエラーが直ります。", "キャッシュ削除"],
  ["배포하기 전에 마이그레이션을 실행해야 합니다.", "마이그레이션 실행"],
  ["Snapshot tests are updated with npm test -- -u. Review the diff before committing it.", "updating snapshots"],
  [
    "The feature flag new_checkout is read once at start, so changing it needs a restart.",
    "flag change has no effect until restart",
    "newCheckout",
  ],
  ["Uploads over 10 MB get 413 from nginx, not from the app: see client_max_body_size.", "413 on upload"],
  [
    "The memory leak in the worker came from listeners added on every reconnect; fixed in a41c9e2.",
    "worker leaks memory",
    "a41c9e2",
  ],
  [
    "Staging deploys run from main on every merge. Production deploys need a tag.",
    "When should I tag for a production deploy?",
  ],
  [
    "Last week the staging certificate expired, and deploys failed until it was renewed.",
    "When did the certificate expire?",
  ],
].map(([text, ...queries]) => ({ text, queries }));

/** Stores the notes, and gives for each question the place of its note among ten results, or 0. */
export async function placesOfCodingNotes(call, scope, thread = undefined) {
  for (const { text } of CODING_NOTES) await call("memory.remember", { text, scope, sourceRef: "notes", thread });
  await call("memory.settle", {});
  const places = {};
  for (const { text, queries } of CODING_NOTES) {
    for (const query of queries) {
      const { results } = await call("memory.recall", { query, scope });
      places[query] = results.findIndex((result) => result.text === text) + 1;
    }
  }
  return places;
}
