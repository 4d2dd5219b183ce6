/** Has the browser ask before the page is closed or reloaded, until the returned function is called. */
export function warnOnLeaving(): () => void {
  const warn = (event: Event) => event.preventDefault();
  addEventListener("beforeunload", warn);
  return () => removeEventListener("beforeunload", warn);
}
