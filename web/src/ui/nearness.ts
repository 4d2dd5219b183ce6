import type { RefObject } from "preact";
import { useEffect, useRef } from "preact/hooks";

const NEAR = "800px";

/** The box that scrolls, if that isn't the page. */
export type Scroller = RefObject<HTMLElement | null> | undefined;

/** Tells whether an element is in view or close to it: at once, and at each change. */
export function useNearness(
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
