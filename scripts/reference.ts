// Writes docs/reference/. With --check it writes nothing, and fails if a page is out of date.
import { join } from "node:path";
import { referencePages } from "./reference/pages.ts";

for (const [name, text] of Object.entries(await referencePages())) {
  const file = Bun.file(join(import.meta.dir, "../docs/reference", name));
  if (!process.argv.includes("--check")) {
    await file.write(text);
  } else if ((await file.text()) !== text) {
    console.error(`docs/reference/${name} is out of date. Run: npm run reference`);
    process.exitCode = 1;
  }
}
