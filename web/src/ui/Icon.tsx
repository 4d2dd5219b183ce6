const CIRCLE = "M12 3a9 9 0 1 0 0 18 9 9 0 0 0 0-18";
const SHEET = "M14 3H7a2 2 0 0 0-2 2v14a2 2 0 0 0 2 2h10a2 2 0 0 0 2-2V8zm0 0v5h5";

const PATHS = {
  alert: "M12 4 2.5 20h19zm0 6v4m0 3v.01",
  back: "m14 6-6 6 6 6",
  box: "M3 4h18v4H3zm2 4v12h14V8m-9 4h4",
  check: "m5 12.5 4.5 4.5L19 7.5",
  clock: `${CIRCLE}m0 4v5l3 2`,
  close: "M6 6l12 12M18 6 6 18",
  download: "M12 4v11m-4-4 4 4 4-4M5 20h14",
  edit: "M4 20l1-4L16 5l3 3L8 19zM14 7l3 3",
  external: "M14 5h5v5m0-5-8 8m-1-7H5v13h13v-5",
  file: SHEET,
  folder: "M3 7a2 2 0 0 1 2-2h4l2 2.5h8a2 2 0 0 1 2 2V17a2 2 0 0 1-2 2H5a2 2 0 0 1-2-2z",
  forward: "m10 6 6 6-6 6",
  info: `${CIRCLE}m0 8v5m0-8v.01`,
  key: "M8 12a4 4 0 1 0 0 8 4 4 0 0 0 0-8m3 1 9-9m-4 4 3 3",
  list: `${SHEET}M9 13h6m-6 4h6`,
  ok: `${CIRCLE}m-4 9.5 2.8 2.8L16 9.5`,
  plus: "M12 5v14M5 12h14",
  search: "M11 4a7 7 0 1 0 0 14 7 7 0 0 0 0-14m5 12 4 4",
  trash: "M4 7h16M9 7V4h6v3M6 7l1 13h10l1-13",
  upload: "M12 16V5M8 9l4-4 4 4M5 20h14",
  users: "M12 4a4 4 0 1 0 0 8 4 4 0 0 0 0-8M5 20a7 5 0 0 1 14 0",
};

export type IconName = keyof typeof PATHS;

/** Decoration: whatever an icon means is also said in words. */
export function Icon({ name }: { name: IconName }) {
  return (
    <svg class="icon" viewBox="0 0 24 24" aria-hidden="true">
      <path d={PATHS[name]} />
    </svg>
  );
}
