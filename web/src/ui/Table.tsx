import type { ComponentChildren, RefObject } from "preact";
import { useEffect, useRef, useState } from "preact/hooks";
import type { Pages } from "../api/query";
import { Button } from "./Button";
import { Loaded } from "./Loaded";

// Rows are drawn in blocks, and a block far from view is an empty box of the same height. So rows can wrap
// to any height, and a table costs about the same at any length.
const BLOCK_ROWS = 30;
/** A short table is whole, so that the browser's own find works in it. */
const ALWAYS_DRAWN = 4 * BLOCK_ROWS;
const GUESSED_ROW_PX = 56;
const NEAR = "800px";

export interface Column<T> {
  heading: string;
  /** A CSS grid track, such as `2fr` or `8rem`. */
  width: string;
  cell: (row: T) => ComponentChildren;
  /** A column of buttons: at the right, and with its heading kept for screen readers. */
  actions?: boolean;
}

interface TableProps<T> {
  label: string;
  columns: Column<T>[];
  rows: T[];
  /** Scrolls within a box of its own, rather than with the page. */
  boxed?: boolean;
  /** Is called as the end comes near, if there are more rows to load. */
  onMore?: () => void;
}

export function Table<T>({ label, columns, rows, boxed, onMore }: TableProps<T>) {
  const frame = useRef<HTMLDivElement>(null);
  const scroller = boxed ? frame : undefined;
  const tracks = columns.map(({ width }) => (width.endsWith("fr") ? `minmax(0, ${width})` : width)).join(" ");
  const starts = Array.from({ length: Math.ceil(rows.length / BLOCK_ROWS) }, (_, i) => i * BLOCK_ROWS);
  const scrollable = boxed ? ({ tabIndex: 0, role: "group", "aria-label": label } as const) : {};
  return (
    <div ref={frame} class={boxed ? "table boxed" : "table"} {...scrollable}>
      <table aria-label={label} aria-rowcount={onMore ? -1 : rows.length + 1} style={{ "--tracks": tracks }}>
        <thead>
          <tr aria-rowindex={1}>
            {columns.map(({ heading, actions }) => (
              <th key={heading} scope="col">
                <span class={actions ? "unseen" : undefined}>{heading}</span>
              </th>
            ))}
          </tr>
        </thead>
        {starts.map((start) => (
          <Block key={start} columns={columns} rows={rows} start={start} scroller={scroller} />
        ))}
      </table>
      {onMore && <More key={rows.length} onMore={onMore} scroller={scroller} />}
    </div>
  );
}

/** A table of a list that the server pages, with its loading, failed and empty states. */
export function PagedTable<T>(props: {
  label: string;
  columns: Column<T>[];
  pages: Pages<T>;
  empty: ComponentChildren;
}) {
  const { pages, empty, ...table } = props;
  return (
    <Loaded query={pages}>
      {(rows) => (rows.length > 0 ? <Table {...table} rows={rows} onMore={pages.loadMore} /> : empty)}
    </Loaded>
  );
}

type Scroller = RefObject<HTMLElement | null> | undefined;

function Block<T>({
  columns,
  rows,
  start,
  scroller,
}: {
  columns: Column<T>[];
  rows: T[];
  start: number;
  scroller: Scroller;
}) {
  const body = useRef<HTMLTableSectionElement>(null);
  const size = Math.min(BLOCK_ROWS, rows.length - start);
  const [farHeight, setFarHeight] = useState(start < ALWAYS_DRAWN ? undefined : size * GUESSED_ROW_PX);
  useNearness(body, scroller, ({ isIntersecting, boundingClientRect, target }) => {
    const keep = isIntersecting || start < ALWAYS_DRAWN || target.contains(document.activeElement);
    setFarHeight(keep ? undefined : boundingClientRect.height);
  });
  if (farHeight !== undefined) return <tbody ref={body} aria-hidden="true" style={{ height: `${farHeight}px` }} />;
  return (
    <tbody ref={body}>
      {rows.slice(start, start + size).map((row, i) => (
        <tr key={idOf(row) ?? i} aria-rowindex={start + i + 2}>
          {columns.map(({ heading, cell, actions }) => (
            <td key={heading} class={actions ? "actions end" : undefined}>
              {cell(row)}
            </td>
          ))}
        </tr>
      ))}
    </tbody>
  );
}

// In a list that changes by itself, the focus must stay with its row.
function idOf(row: unknown): string | undefined {
  return (row as { id?: string }).id;
}

function More({ onMore, scroller }: { onMore: () => void; scroller: Scroller }) {
  const box = useRef<HTMLDivElement>(null);
  useNearness(box, scroller, ({ isIntersecting }) => {
    if (isIntersecting) onMore();
  });
  return (
    <div ref={box} class="more">
      <Button kind="quiet" onClick={onMore}>
        Show more
      </Button>
    </div>
  );
}

function useNearness(
  target: RefObject<Element | null>,
  scroller: Scroller,
  onChange: (entry: IntersectionObserverEntry) => void,
) {
  const latest = useRef(onChange);
  latest.current = onChange;
  useEffect(() => {
    const options = { root: scroller?.current, rootMargin: `${NEAR} 0px` };
    const observer = new IntersectionObserver((entries) => entries.forEach((entry) => latest.current(entry)), options);
    if (target.current) observer.observe(target.current);
    return () => observer.disconnect();
  }, []);
}
