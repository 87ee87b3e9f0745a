import type { MemoryStatus } from "../../../../ground/protocol/methods/memory.ts";
import type { Status } from "../../../../ground/protocol/methods/system.ts";
import { plain } from "../../../../ground/protocol/plain-text.ts";
import type { Field } from "../../layout.ts";
import { yellow } from "../../output.ts";

export function describeProjections({ projections }: MemoryStatus): string {
  const current = projections.filter(({ lag, rebuilding, problem }) => lag === 0 && !rebuilding && !problem);
  const others = projections
    .filter((projection) => !current.includes(projection))
    .map(({ name, lag, rebuilding, problem }) => {
      const line = `${name} ${rebuilding ? "is being rebuilt" : `is ${lag} behind`}`;
      return problem ? yellow(`${line}: ${plain(problem)}`) : line;
    });
  const gaps = projections.flatMap(({ name, leftOut }) =>
    leftOut ? yellow(`${name} left out ${leftOut.join(", ")}, which its server would not take`) : [],
  );
  const names = current.map(({ name }) => name).join(", ");
  return [names && `${names} up to date`, ...others, ...gaps].filter(Boolean).join("\n");
}

export function memoryFields({ memory }: Status): Field[] {
  return [["Memory", memory.changes > 0 && describeProjections(memory)]];
}
