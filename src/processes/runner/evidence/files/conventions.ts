// What a file is for, going by its path.
import { LOCKFILE } from "../../../../ground/project/generated.ts";

const any = (...patterns: RegExp[]): RegExp => new RegExp(patterns.map(({ source }) => source).join("|"));

const TEST = any(
  /(^|\/)([Tt]ests?|specs?|t|e2e|__tests__|__mocks__|__snapshots__|snapshots|(__)?fixtures(__)?|test[_-]?data)\//,
  /(^|\/)(\w+[._-][Tt]ests|src\/\w+Test|test[_-](utils|helpers|support|cases|suite))\//,
  /(^|\/)(tests?|test[_-][^/]*|[^/]*[._-](tests?|spec|unittest))\.(?!(txt|log|md|out|ya?ml|json|xml)$)\w+$/,
  /(^|\/)(Test[A-Z]\w*|\w+(Tests?|Spec))\.(java|kt|scala|groovy|cs|swift|php)$/,
  /\.(snap|golden|expected|bats|feature)$|(^|\/)expected([._-][^/]*)?\.(txt|out|json|csv)$/,
);

const SETTING = any(
  /(^|\/)(jest|vitest|playwright|cypress|karma|ava|wdio|eslint|prettier)\.(conf(ig)?|setup|workspace)\.[\w.]+$/,
  /(^|\/)(setupTests\.\w+|\.(mocharc|taprc|nycrc|c8rc|eslintrc|eslintignore|prettierrc|prettierignore|golangci)[^/]*)$/,
  /(^|\/)(mocha\.opts|jasmine\.json|biome\.jsonc?|bunfig\.toml|\.npmrc|phpunit\.xml(\.dist)?|\.rspec|\.rubocop\.yml)$/,
  /(^|\/)(conftest\.py|\.?pytest\.(ini|toml)|tox\.ini|noxfile\.py|\.coveragerc|\.flake8|\.?mypy\.ini|\.?ruff\.toml|\.?pylintrc)$/,
  // Python would load these in place of the runner, or before it.
  /^(src\/)?((site|user)customize|_?pytest|unittest)(\.py$|\/)/,
  /(^|\/)(\.cargo\/config(\.toml)?|\.?clippy\.toml|\.config\/nextest\.toml|\.mvn\/(maven|jvm)\.config|checkstyle[^/]*\.xml)$/,
);

const DEPENDENCIES = any(
  LOCKFILE,
  /(^|\/)(package\.json|pnpm-workspace\.yaml|composer\.json|Gemfile|go\.(mod|sum|work)|Cargo\.toml|pom\.xml)$/,
  /(^|\/)((requirements|constraints)[^/]*\.(txt|in)|pyproject\.toml|setup\.cfg|Pipfile|[^/]*\.gradle(\.kts)?)$/,
  /^vendor\//,
);

const PROSE = any(
  /\.(md|markdown|mdx|rst|adoc)$|(^|\/)docs?\/.*\.(txt|html|png|svg|jpe?g|gif)$/,
  /(^|\/)(README|CHANGE(S|LOG)|HISTORY|NEWS|LICEN[CS]E|COPYING|NOTICE|AUTHORS|CONTRIBUTORS|TODO)([.-][\w.]+)?$/,
);

export type Purpose = "test" | "setting" | "dependencies" | "prose" | "code";

export function purposeByConvention(path: string): Purpose {
  if (/(^|\/)(vendor|node_modules)\//.test(path)) return DEPENDENCIES.test(path) ? "dependencies" : "code";
  if (SETTING.test(path)) return "setting";
  if (TEST.test(path)) return "test";
  if (DEPENDENCIES.test(path)) return "dependencies";
  return PROSE.test(path) ? "prose" : "code";
}
