import { plain } from "../../../../ground/protocol/plain-text.ts";
import type { DiffReader, ReadFile } from "../../../dashboard/diff/reader.ts";
import { Sizes } from "./file.tsx";

const ENTRY_PX = 26;

const folderOf = ({ file: { path } }: ReadFile): string => path.slice(0, path.lastIndexOf("/") + 1);

interface Props {
  reader: DiffReader;
  files: ReadFile[];
  filter: string;
  setFilter(text: string): void;
}

export function FileList({ reader, files, filter, setFilter }: Props) {
  const go = (file: ReadFile): void => {
    void reader.setOpen(file, true);
    reader.point({ file }, "start");
  };
  return (
    <nav class="file-list" aria-label="Changed files">
      <input
        type="search"
        aria-label="Filter files"
        placeholder="Filter files"
        value={filter}
        onInput={(event) => setFilter(event.currentTarget.value)}
        onKeyDown={({ key, currentTarget }) => {
          if (key === "Enter" && files[0]) go(files[0]);
          if (key === "Escape") currentTarget.blur();
        }}
      />
      <div>
        {[...Map.groupBy(files, folderOf)].map(([folder, within]) => (
          <div key={folder} style={{ containIntrinsicHeight: `auto ${(within.length + 1) * ENTRY_PX}px` }}>
            <p>{plain(folder || "/")}</p>
            {within.map((one) => (
              <button
                key={one.file.path}
                type="button"
                class={reader.isViewed(one) ? "is-viewed" : one.marks.length > 0 ? "has-marks" : undefined}
                aria-current={reader.cursor?.file === one}
                onClick={() => go(one)}
              >
                <span>{plain(one.file.path.slice(folder.length))}</span>
                <Sizes file={one.file} />
              </button>
            ))}
          </div>
        ))}
      </div>
    </nav>
  );
}
