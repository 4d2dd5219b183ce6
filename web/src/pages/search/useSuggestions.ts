import { useEffect } from "preact/hooks";
import { api, call, type Schemas, type SearchPath } from "../../api/client";
import { allPages, type Query, useQuery } from "../../api/query";

const RECHECK_MS = 2_000;

export type OpenSuggestions = Omit<Schemas["Suggestions"], "nextCursor">;

/** Every open suggestion. It asks again for as long as the server is still reading files. */
export function useSuggestions(path: SearchPath, inputs: unknown[]): Query<OpenSuggestions> {
  const query = useQuery(async () => {
    const page = (cursor?: string) =>
      call(api.GET("/api/projects/{p}/searches/{s}/suggestions", { params: { path, query: { cursor, limit: 1000 } } }));
    const first = await page();
    return { ...first, items: await allPages((cursor) => (cursor ? page(cursor) : Promise.resolve(first))) };
  }, inputs);
  const unsettled = query.data?.reading === true && !query.loading;
  useEffect(() => {
    const timer = unsettled ? setTimeout(query.reload, RECHECK_MS) : undefined;
    return () => clearTimeout(timer);
  }, [unsettled, query.data]);
  return query;
}
