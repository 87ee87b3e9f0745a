import type { Command } from "commander";
import { buildProgram } from "../../src/faces/cli/program.ts";
import { Config } from "../../src/ground/config/schema.ts";
import type { Method } from "../../src/ground/protocol/method.ts";
import { methods } from "../../src/ground/protocol/methods.ts";
import { Task, TaskDetail } from "../../src/ground/protocol/task.ts";
import { code, jsonSchema, markdownTable, type Schema, typeText, valuesOf } from "./schema-text.ts";

const page = (title: string, opening: string, sections: string[]): string =>
  `${[`# ${title}`, `${opening} \`npm run reference\` writes this page.`, ...sections].join("\n\n")}\n`;

function commandSections(command: Command, path: string): string[] {
  let help = "";
  command.configureHelp({ showGlobalOptions: false, helpWidth: 110 }).configureOutput({
    writeOut(text) {
      help += text;
    },
    getOutHasColors: () => false,
  });
  command.outputHelp();
  const text = help.replace(/^ {2}-h, --help .*\n/m, "").replace(/\nOptions:\n(?=\n|$)/, "");
  return [
    `## ${path}\n\n\`\`\`text\n${text.trim()}\n\`\`\``,
    ...command.commands.flatMap((sub) => commandSections(sub, `${path} ${sub.name()}`)),
  ];
}

const TASK_SHAPES = { Task, TaskDetail };

function fieldRows(schema: Schema, prefix = ""): string[][] {
  const named = (field: Schema): string =>
    Object.entries(TASK_SHAPES).reduce(
      (text, [name, shape]) => text.replace(typeText(jsonSchema(shape, "output")), name),
      typeText(field),
    );
  return Object.entries(schema.properties ?? {}).map(([name, field]) => [
    prefix + code(schema.required?.includes(name) ? name : `${name}?`),
    code(named(field)),
    field.description ?? "",
  ]);
}

function methodSection([name, method]: [string, Method]): string {
  const rows = [
    ...fieldRows(jsonSchema(method.params, "input")),
    ...fieldRows(jsonSchema(method.result, "output"), "→ "),
  ];
  const table = rows.length > 0 ? `\n\n${markdownTable(["Field", "Type", ""], rows)}` : "";
  return `## ${name}\n\n${method.help}. Scope: ${method.scopes.map(code).join(" or ")}.${table}`;
}

function configSections(schema: Schema, path: string[]): string[] {
  const rows: string[][] = [];
  const nested: string[] = [];
  for (const [key, field] of Object.entries(schema.properties ?? {})) {
    const entry = valuesOf(field);
    if (field.properties) nested.push(...configSections(field, [...path, key]));
    else if (entry?.properties) nested.push(...configSections(entry, [...path, key, "NAME"]));
    else {
      const usual = schema.required?.includes(key) ? "required" : code(JSON.stringify(field.default) ?? "");
      rows.push([code(key), code(typeText(field)), usual, field.description ?? ""]);
    }
  }
  const heading = path.length > 0 ? `## [${path.join(".")}]` : "## Top level";
  return [
    ...(rows.length > 0 ? [`${heading}\n\n${markdownTable(["Key", "Type", "Default", ""], rows)}`] : []),
    ...nested,
  ];
}

export async function referencePages(): Promise<Record<string, string>> {
  const shapes = Object.entries(TASK_SHAPES).map(([name, shape]) => {
    const own =
      name === "Task"
        ? Task
        : TaskDetail.omit(Object.fromEntries(Object.keys(Task.shape).map((key) => [key, true])) as never);
    const opening = shape === Task ? "" : "A `Task`, with these too.\n\n";
    return `## ${name}\n\n${opening}${markdownTable(["Field", "Type", ""], fieldRows(jsonSchema(own, "output")))}`;
  });
  return {
    "cli.md": page(
      "CLI reference",
      "Every command takes the options of `colibri` itself.",
      commandSections(await buildProgram(() => true), "colibri"),
    ),
    "api.md": page(
      "API reference",
      "`?` marks an optional field, and → a field of the result. See [the protocol](../protocol.md) for frames.",
      [...shapes, ...Object.entries<Method>(methods).map(methodSection)],
    ),
    "config.md": page(
      "Config reference",
      "The keys of `config.toml`. A running daemon reads the file again when it is saved.",
      configSections(jsonSchema(Config, "input"), []),
    ),
  };
}
