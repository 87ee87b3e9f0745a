import type { ComponentChildren } from "preact";
import { useEffect } from "preact/hooks";
import { formatTime } from "../../../ground/config/time.ts";
import type { BudgetStanding } from "../../../ground/protocol/methods/cost.ts";
import { plain, plainLines } from "../../../ground/protocol/plain-text.ts";
import { formatDuration } from "../../../ground/protocol/wording.ts";
import { budgetAmounts, budgetShare, type Phrase, type Tone, untilNextTick } from "../../dashboard/wording.ts";
import { useRedraw } from "./hooks.ts";

interface Children {
  children?: ComponentChildren;
}

export const taskHref = (id: string): string => `#/task/${id}`;

export const Badge = ({ text, tone = "quiet" }: Phrase) => <span class={`badge ${tone}`}>{plain(text)}</span>;

/** Anyone's text, with its line breaks, and with whatever could reorder or hide it made visible. */
export const Text = ({ text, tone }: Phrase) => <p class={`text ${tone ?? ""}`}>{plainLines(text)}</p>;

export const Notice = ({ text, tone = "warning" }: Phrase) => <p class={`notice text ${tone}`}>{plainLines(text)}</p>;

/** The time from or until `at`, kept current. */
export function Distance({ at }: { at: number }) {
  const redraw = useRedraw();
  const now = Date.now();
  useEffect(() => {
    const timer = setTimeout(redraw, untilNextTick(at, now));
    return () => clearTimeout(timer);
  });
  const showTime = ({ currentTarget }: { currentTarget: HTMLElement }): void => {
    currentTarget.title = formatTime(at);
  };
  return <time onPointerEnter={showTime}>{formatDuration(Math.abs(now - at))}</time>;
}

export function Page({
  title,
  about,
  tools,
  children,
}: Children & { title: string; about?: ComponentChildren; tools?: ComponentChildren }) {
  return (
    <>
      <header class="page-head">
        <div>
          <h1>{plain(title)}</h1>
          {about && <div class="about">{about}</div>}
        </div>
        <div class="tools">{tools}</div>
      </header>
      {children}
    </>
  );
}

export function Section({ title, count, children }: Children & { title: string; count?: number }) {
  return (
    <section class="section" aria-label={title}>
      <h2>
        {title} {count !== undefined && <span class="count">{count.toLocaleString("en")}</span>}
      </h2>
      {children}
    </section>
  );
}

export function Empty({ title, command, children }: Children & { title: string; command?: string }) {
  return (
    <div class="empty">
      <h2>{title}</h2>
      <p>{children}</p>
      {command && <pre>{command}</pre>}
    </div>
  );
}

/** What stands in for a feed's answer until there is one. */
export const Pending = ({ problem }: { problem?: string }) =>
  problem ? <Notice text={problem} tone="bad" /> : <p class="loading">Loading…</p>;

/** It stays at its end as it grows, until it is scrolled. */
export const Scroller = ({ label, children }: Children & { label: string }) => (
  // biome-ignore lint/a11y/noNoninteractiveTabindex: it scrolls, so the keyboard must reach it
  <section class="card scroller" aria-label={label} tabIndex={0}>
    <div>{children}</div>
  </section>
);

export function Figures({ figures }: { figures: [label: string, value: string | number, tone?: Tone][] }) {
  return (
    <dl class="figures">
      {figures.map(([label, value, tone]) => (
        <div key={label}>
          <dt>{label}</dt>
          <dd class={value ? tone : "quiet"}>{value.toLocaleString("en")}</dd>
        </div>
      ))}
    </dl>
  );
}

export const Bar = ({ share, tone }: { share: number; tone?: Tone }) => (
  <div class={`bar ${tone ?? ""}`}>
    <div style={{ width: `${share * 100}%` }} />
  </div>
);

export function Budget({ budget }: { budget: BudgetStanding }) {
  const { text, tone } = budgetAmounts(budget);
  return (
    <div class="budget">
      <span class="budget-name">{plain(budget.name)}</span>
      <span class={tone}>{text}</span>
      <Bar share={budgetShare(budget)} tone={tone} />
    </div>
  );
}

interface ChoiceProps<Value> {
  label: string;
  options: [value: Value, label: string][];
  value: Value;
  choose(value: Value): void;
}

export function Choice<Value>({ label, options, value, choose }: ChoiceProps<Value>) {
  return (
    <fieldset class="choice" aria-label={label}>
      {options.map(([option, text]) => (
        <button key={text} type="button" aria-pressed={option === value} onClick={() => choose(option)}>
          {text}
        </button>
      ))}
    </fieldset>
  );
}

export const Search = ({ label, text, search }: { label: string; text?: string; search(text: string): void }) => (
  <input
    type="search"
    aria-label={label}
    placeholder={label}
    value={text}
    onInput={(event) => search(event.currentTarget.value)}
  />
);
