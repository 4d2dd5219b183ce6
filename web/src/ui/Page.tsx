import type { ComponentChildren } from "preact";
import { useEffect, useRef } from "preact/hooks";

export interface Link {
  label: ComponentChildren;
  href: string;
}

interface PageProps {
  title: string;
  /** The pages above this one. */
  trail?: Link[];
  about?: ComponentChildren;
  actions?: ComponentChildren;
  children: ComponentChildren;
}

let pagesShown = 0;

export function useTitle(title: string): void {
  useEffect(() => {
    document.title = `${title} · intake`;
  }, [title]);
}

/** A page's frame. Arriving from another page moves the focus to the heading, so that a screen reader says it. */
export function Page({ title, trail, about, actions, children }: PageProps) {
  const heading = useRef<HTMLHeadingElement>(null);
  useTitle(title);
  useEffect(() => {
    if (pagesShown++ === 0) return;
    heading.current?.focus({ preventScroll: true });
    scrollTo(0, 0);
  }, []);
  return (
    <>
      <div class="page-head">
        <div class="grow">
          {trail && (
            <nav class="trail" aria-label="Breadcrumb">
              {trail.map(({ label, href }) => (
                <a key={href} href={href}>
                  {label}
                </a>
              ))}
            </nav>
          )}
          <h1 ref={heading} tabIndex={-1}>
            {title}
          </h1>
          {about && <p class="muted">{about}</p>}
        </div>
        <div class="actions">{actions}</div>
      </div>
      {children}
    </>
  );
}
