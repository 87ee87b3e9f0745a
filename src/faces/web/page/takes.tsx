import type { Taken } from "../../../ground/protocol/methods/work.ts";
import { plain } from "../../../ground/protocol/plain-text.ts";
import { byDestination, takenFacts } from "../../dashboard/landing.ts";
import { notes } from "./diff/watching.ts";
import { Text } from "./parts.tsx";

function Row({ taken }: { taken: Taken }) {
  const { size, cautions } = takenFacts(taken, notes);
  return (
    <li>
      <span>{plain(taken.title)}</span> <span class="meta">{size}</span>
      {cautions.map((text) => (
        <Text key={text} text={text} tone="warning" />
      ))}
    </li>
  );
}

/** Exactly what a landing takes, and where to. */
export const Takes = ({ takes }: { takes: Taken[] }) => (
  // biome-ignore lint/a11y/noNoninteractiveTabindex: it scrolls, so the keyboard must reach it
  <section class="takes" aria-label="What lands" tabIndex={0}>
    {byDestination(takes).map(([where, taken]) => (
      <div key={where}>
        <h3>Onto {plain(where)}</h3>
        <ul>
          {taken.map((one) => (
            <Row key={one.id} taken={one} />
          ))}
        </ul>
      </div>
    ))}
  </section>
);
