// Line icons, each one path on a 24-unit square.

const RING = "M3 12a9 9 0 1 0 18 0a9 9 0 1 0-18 0";

const PATHS = {
  inbox: "M3 13l3-8h12l3 8v6H3zM3 13h5l1 3h6l1-3h5",
  bolt: "M13 3L5 14h6l-1 7l8-11h-6z",
  pulse: "M3 12h4l3-7l4 14l3-7h4",
  box: "M12 3l8 4.5v9L12 21l-8-4.5v-9zM4 7.5l8 4.5l8-4.5M12 12v9",
  chat: "M4 5h16v11H10l-4 4v-4H4z",
  star: "M12 3l2.4 6.6L21 12l-6.6 2.4L12 21l-2.4-6.6L3 12l6.6-2.4z",
  check: "M5 12.5l4.5 4.5L19 7.5",
  cross: "M6 6l12 12M18 6L6 18",
  undo: "M8 5L4 9l4 4M4 9h10a5 5 0 0 1 0 10h-4",
  retry: "M20 4v5h-5M19.5 9A8 8 0 1 0 20 14",
  clock: `${RING}M12 7v5l3 2`,
  alert: "M12 4l9 16H3zM12 10v4M12 17v.1",
  person: "M8 8a4 4 0 1 0 8 0a4 4 0 1 0-8 0M4 21a8 6 0 0 1 16 0",
  shield: "M12 3l8 3v6c0 5-4 8-8 9c-4-1-8-4-8-9V6zM9 12l2 2l4-4",
  arrow: "M5 12h14M13 6l6 6l-6 6",
  search: "M4 11a7 7 0 1 0 14 0a7 7 0 1 0-14 0M16 16l5 5",
  flag: "M5 21V4h13l-3 4.5l3 4.5H5",
  plus: "M12 5v14M5 12h14",
  exit: "M10 4H5v16h5M10 12h10M16 8l4 4l-4 4",
  info: `${RING}M12 11v5M12 8v.1`,
};

/** @typedef {keyof typeof PATHS} Icon */

/** It is decoration: the words beside it say the same. @param {Icon} name */
export function icon(name) {
  const svg = document.createElementNS("http://www.w3.org/2000/svg", "svg");
  const path = document.createElementNS("http://www.w3.org/2000/svg", "path");
  path.setAttribute("d", PATHS[name]);
  svg.setAttribute("viewBox", "0 0 24 24");
  svg.setAttribute("aria-hidden", "true");
  svg.append(path);
  return svg;
}
