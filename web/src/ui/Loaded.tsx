import type { ComponentChildren } from "preact";
import { codeOf, isTransient, messageOf } from "../api/client";
import type { Query } from "../api/query";
import { Button } from "./Button";
import { Notice } from "./Notice";
import { Page } from "./Page";

interface LoadedProps<T> {
  query: Query<T>;
  children: (data: T) => ComponentChildren;
}

/** Shows a query's answer once there is one, and its failure if it failed. */
export function Loaded<T>({ query, children }: LoadedProps<T>) {
  const { data, error, reload } = query;
  return (
    <>
      {error !== undefined && (
        <Notice
          tone={codeOf(error) === "feature-disabled" ? "info" : "bad"}
          action={isTransient(error) && <Button onClick={reload}>Try again</Button>}
        >
          {messageOf(error)}
        </Notice>
      )}
      {data !== undefined ? children(data) : error === undefined && <p class="loading">Loading…</p>}
    </>
  );
}

/** The same, for a query that a whole page depends on: a failure gets a heading and a way back. */
export function LoadedPage<T>(props: LoadedProps<T>) {
  if (props.query.data !== undefined || props.query.error === undefined) return <Loaded {...props} />;
  return (
    <Page title="This page can't be shown" trail={[{ label: "Projects", href: "/" }]}>
      <Loaded {...props} />
    </Page>
  );
}
