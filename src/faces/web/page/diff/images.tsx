import { useEffect, useRef, useState } from "preact/hooks";
import { messageOf } from "../../../../ground/protocol/errors.ts";
import type { Side } from "../../../../ground/protocol/methods/reading.ts";
import { plain } from "../../../../ground/protocol/plain-text.ts";
import { formatSize } from "../../../../ground/protocol/wording.ts";
import type { DiffReader, ReadFile } from "../../../dashboard/diff/reader.ts";

const TYPES: Record<string, string> = {
  ...{ png: "png", jpg: "jpeg", jpeg: "jpeg", gif: "gif", webp: "webp", avif: "avif" },
  ...{ bmp: "bmp", ico: "x-icon", svg: "svg+xml" },
};

export const imageType = (path: string): string | undefined =>
  Object.entries(TYPES).find(([ending]) => path.toLowerCase().endsWith(`.${ending}`))?.[1];

interface Props {
  reader: DiffReader;
  file: ReadFile;
}

/** It is fetched once it comes into view. As a `data:` image an SVG runs no script, and never has the page's origin. */
function Picture({ reader, file, side }: Props & { side: Side }) {
  const figure = useRef<HTMLElement>(null);
  const [source, setSource] = useState<string>();
  const [about, setAbout] = useState<string>();
  const { path, [side]: version } = file.file;
  useEffect(() => {
    const sight = new IntersectionObserver(
      (entries) => {
        if (!entries.some(({ isIntersecting }) => isIntersecting)) return;
        sight.disconnect();
        reader.content(file, side).then(
          (base64) => setSource(`data:image/${imageType(path)};base64,${base64}`),
          (error) => setAbout(messageOf(error)),
        );
      },
      { rootMargin: "600px 0px" },
    );
    if (figure.current) sight.observe(figure.current);
    return () => sight.disconnect();
  }, [reader, file, side, path]);
  const when = side === "old" ? "Before" : "After";
  return (
    <figure ref={figure} class={side}>
      {source && (
        <img
          src={source}
          alt={`${plain(path)}, ${when.toLowerCase()} the change`}
          onLoad={({ currentTarget }) => setAbout(`${currentTarget.naturalWidth} × ${currentTarget.naturalHeight}`)}
          onError={() => {
            setSource(undefined);
            setAbout("It is not an image that this browser can show");
          }}
        />
      )}
      <figcaption>{plain([when, about, formatSize(version?.bytes ?? 0)].filter(Boolean).join(" · "))}</figcaption>
    </figure>
  );
}

export const Images = (props: Props) => (
  <div class="images">
    {(["old", "new"] as const).map((side) => props.file.file[side] && <Picture key={side} {...props} side={side} />)}
  </div>
);
