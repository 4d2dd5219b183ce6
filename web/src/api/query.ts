// Hooks that load what a page shows. While something loads again, the last answer stays on the screen.

import { useEffect, useRef, useState } from "preact/hooks";

export interface Query<T> {
  data: T | undefined;
  error: unknown;
  loading: boolean;
  reload: () => void;
}

/** Calls `load` now, and again whenever `inputs` change. Only the latest call's answer is used. */
export function useQuery<T>(load: () => Promise<T>, inputs: unknown[]): Query<T> {
  const [state, setState] = useState<{ data?: T; error?: unknown; loading: boolean }>({ loading: true });
  const [round, setRound] = useState(0);
  const reload = () => setRound((n) => n + 1);

  useEffect(() => {
    let wanted = true;
    setState(({ data }) => ({ data, loading: true }));
    load().then(
      (data) => wanted && setState({ data, loading: false }),
      (error: unknown) => {
        if (!wanted) return;
        setState(({ data }) => ({ data, error, loading: false }));
        addEventListener("online", reload);
      },
    );
    return () => {
      wanted = false;
      removeEventListener("online", reload);
    };
  }, [...inputs, round]);

  return { data: state.data, error: state.error, loading: state.loading, reload };
}

interface Page<T> {
  items: T[];
  nextCursor?: string;
}

type PageLoader<T> = (cursor: string | undefined) => Promise<Page<T>>;

export interface Pages<T> extends Query<T[]> {
  /** Loads the next page. Absent at the end of the list. */
  loadMore?: () => void;
  /** Changes the rows in place, to show what the server has just confirmed without losing the user's place. */
  edit: (change: (items: T[]) => T[]) => void;
}

/** A list that the server gives by cursor. */
export function usePages<T>(load: PageLoader<T>, inputs: unknown[]): Pages<T> {
  // The loader is kept with its first page, so that a cursor is never used with another filter.
  const first = useQuery(async () => ({ ...(await load(undefined)), load }), inputs);
  const [grown, setGrown] = useState<Page<T> & { from: unknown; error?: unknown }>();
  const asked = useRef<unknown>(undefined);
  const from = first.data;
  const list = from && (grown?.from === from ? grown : { ...from, error: undefined });
  const update = (change: (old: Page<T>) => Partial<typeof grown>) =>
    from &&
    setGrown((old) => {
      const base = old?.from === from ? old : from;
      return { ...base, from, error: undefined, ...change(base) };
    });

  const loadMore = () => {
    if (!from || asked.current === from) return;
    asked.current = from;
    void from
      .load(list?.nextCursor)
      .then(
        ({ items, nextCursor }) =>
          (old: Page<T>) => ({ items: old.items.concat(items), nextCursor }),
        (error: unknown) => () => ({ error }),
      )
      .then((change) => {
        if (asked.current !== from) return;
        asked.current = undefined;
        update(change);
      });
  };

  return {
    ...first,
    data: list?.items,
    error: first.error ?? list?.error,
    loadMore: list?.nextCursor ? loadMore : undefined,
    edit: (change) => update(({ items }) => ({ items: change(items) })),
  };
}

/** Every item of a list that is known to be short. */
export async function allPages<T>(load: PageLoader<T>): Promise<T[]> {
  const all: T[] = [];
  let cursor: string | undefined;
  do {
    const page = await load(cursor);
    all.push(...page.items);
    cursor = page.nextCursor;
  } while (cursor);
  return all;
}
