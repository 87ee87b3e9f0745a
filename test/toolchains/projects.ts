import { join } from "node:path";

const sdist = (name, version) =>
  `python3 -m pip download -q --no-deps --no-binary ${name} ${name}==${version} -d $T && tar xzf $T/*.tar.gz --strip-components=1`;
const tarball = (name) => `npm pack --silent --pack-destination $T ${name} && tar xzf $T/*.tgz --strip-components=1`;
/** For sed, and laid out as the project's own formatter wants it. */
const SLF4J = [
  "",
  "<dependency>",
  "  <groupId>org.slf4j</groupId>",
  "  <artifactId>slf4j-api</artifactId>",
  "  <version>1.7.30</version>",
  "</dependency>",
].join("\\n    ");
const USES_MS = "node -e 'require(\"ms\")'";

/**
 * Public projects, each as its registry serves it. `fetch` puts one in the current directory. `add` adds an old release
 * of a dependency, `upgrade` replaces it and one that setup installed, and `use` fails unless the addition is there.
 */
export const PROJECTS = {
  npm: {
    fetch: `${tarball("through@2.3.8")} && npm install --package-lock-only`,
    add: "npm install ms@2.0.0",
    upgrade: "npm install ms@2.1.3 && npm install --save-dev tape@2.14.0",
    use: USES_MS,
    changed: ["package-lock.json", "package.json"],
  },
  pnpm: {
    fetch: `${tarball("traverse@0.6.6")} && pnpm install --lockfile-only`,
    add: "pnpm add ms@2.0.0",
    upgrade: "pnpm add ms@2.1.3 && pnpm add --save-dev tape@1.1.2",
    use: USES_MS,
    changed: ["package.json", "pnpm-lock.yaml"],
  },
  yarn: {
    fetch: `${tarball("buffer-equal-constant-time@1.0.1")} && touch yarn.lock && echo 'nodeLinker: node-modules' > .yarnrc.yml &&
      echo .yarn >> .gitignore && yarn install --mode=update-lockfile`,
    add: "yarn add ms@2.0.0",
    upgrade: "yarn up ms@2.1.3 mocha@2.5.3",
    use: USES_MS,
    changed: ["package.json", "yarn.lock"],
  },
  pip: {
    fetch: sdist("itsdangerous", "2.2.0"),
    add: "echo six==1.16.0 >> requirements/tests.txt && .venv/bin/pip install -r requirements/tests.txt",
    upgrade: ".venv/bin/pip install --upgrade six iniconfig pluggy",
    use: ".venv/bin/python -c 'import six'",
    changed: ["requirements/tests.txt"],
  },
  uv: {
    fetch: `${sdist("markupsafe", "3.0.3")} && rm -r src/*.egg-info`,
    add: "uv add six==1.16.0",
    upgrade: "uv add six==1.17.0 && uv sync --upgrade-package pytest",
    use: "uv run --frozen python -c 'import six'",
    changed: ["pyproject.toml", "uv.lock"],
  },
  go: {
    fetch: `export GOMODCACHE=$T GOFLAGS=-modcacherw && go mod download github.com/google/go-querystring@v1.1.0 &&
      cp -r $T/github.com/google/go-querystring@*/. . && chmod -R u+w .`,
    add: "go get github.com/google/uuid@v1.5.0",
    upgrade: "go get github.com/google/uuid@v1.6.0 github.com/google/go-cmp@v0.5.9",
    use: "go list github.com/google/uuid",
    changed: ["go.mod", "go.sum"],
  },
  cargo: {
    fetch: `CARGO_HOME=$T cargo info --quiet strsim@0.11.1 && cp -r $T/registry/src/*/strsim-*/. . && cargo generate-lockfile &&
      echo target > .gitignore`,
    add: "cargo add itoa@1.0.5 && cargo update itoa --precise 1.0.5 && cargo fetch",
    upgrade: "cargo update itoa --precise 1.0.11 && cargo build",
    use: "cargo tree --offline | grep 'itoa v1.0.11'",
    changed: ["Cargo.lock", "Cargo.toml"],
  },
  maven: {
    fetch: `mvn -B -q -Dmaven.repo.local=$T/store dependency:copy -DoutputDirectory=$T \
      -Dartifact=org.codehaus.plexus:plexus-interpolation:1.27:zip:source-release && unzip -q $T/*.zip -d $T && cp -r $T/plexus-*/. .`,
    add: `sed -i '0,/<dependencies>/s##&${SLF4J}#' pom.xml && mvn -B -q compile`,
    upgrade: "sed -i s/1.7.30/1.7.36/ pom.xml && mvn -B -q compile",
    use: "ls ~/.m2/repository/org/slf4j/slf4j-api/1.7.36/*.jar",
    changed: ["pom.xml"],
  },
};

export const PATH = [".bin", ".uv/bin"]
  .map((directory) => join(import.meta.dir, "node_modules", directory))
  .concat(process.env.PATH)
  .join(":");
