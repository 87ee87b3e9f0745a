// GitHub's published description of its REST API, which the suite's install script fetches.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import Ajv from "ajv";

const FILE = join(import.meta.dir, "node_modules/@octokit/openapi/generated/api.github.com.json");

/** OpenAPI's `nullable` in JSON Schema's terms. */
const description = JSON.parse(readFileSync(FILE, "utf8"), (_key, value) => {
  if (value?.nullable !== true) return value;
  const { nullable: _, ...rest } = value;
  return { anyOf: [rest, { type: "null" }] };
});
const ajv = new Ajv({ strict: false, validateFormats: false, validateSchema: false });
ajv.addSchema({ components: description.components }, "github");

const resolve = (node) =>
  node?.$ref
    ? resolve(
        node.$ref
          .split("/")
          .slice(1)
          .reduce((at, key) => at[key], description),
      )
    : node;

const validators = new Map();
function check(schema, value, what) {
  const text = JSON.stringify(schema).replaceAll('"#/', '"github#/');
  const validate = validators.getOrInsertComputed(text, () => ajv.compile(JSON.parse(text)));
  if (!validate(value)) throw new Error(`${what}: ${ajv.errorsText(validate.errors)}`);
}

/** Adds what a schema requires and `given` lacks. It throws for a field that the schema does not have. */
function filled(node, given) {
  const schema = resolve(node);
  const choices = schema.anyOf ?? schema.oneOf;
  if (given === null || (given === undefined && choices?.at(-1).type === "null")) return null;
  if (choices)
    return filled(
      choices.find((one) => typeof given === "object" && resolve(one).type === "object") ?? choices[0],
      given,
    );
  if (schema.type === "array") return (given ?? []).map((item) => filled(schema.items, item));
  if (schema.type !== "object") return given ?? schema.enum?.[0] ?? { string: "", boolean: false }[schema.type] ?? 0;
  const names = new Set([...(schema.required ?? []), ...Object.keys(given ?? {})]);
  return Object.fromEntries(
    [...names].map((name) => {
      if (!schema.properties[name]) throw new Error(`GitHub has no field named ${name}`);
      return [name, filled(schema.properties[name], given?.[name])];
    }),
  );
}

/** Checks a request against the description, and gives the way to make an answer that agrees with it. */
export function described(method, template, query, body) {
  const what = `${method} ${template}`;
  const operation = description.paths[template]?.[method.toLowerCase()];
  if (!operation) throw new Error(`GitHub has no ${what}`);
  const known = operation.parameters.map(resolve).flatMap((one) => (one.in === "query" ? one.name : []));
  const bodySchema = operation.requestBody?.content["application/json"].schema;
  const unknown = [
    ...[...query.keys()].filter((name) => !known.includes(name)),
    ...Object.keys(body ?? {}).filter((name) => !bodySchema.properties[name]),
  ];
  if (unknown.length > 0) throw new Error(`${what} takes no ${unknown}`);
  if (body) check(bodySchema, body, what);
  return (status, value) => {
    if (!operation.responses[status]) throw new Error(`${what} never answers ${status}`);
    const schema = resolve(operation.responses[status]).content?.["application/json"]?.schema;
    if (!schema) return undefined;
    const whole = filled(schema, value);
    check(schema, whole, `The answer to ${what}`);
    return whole;
  };
}
