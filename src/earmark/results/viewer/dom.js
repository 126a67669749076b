// The helpers that all scripts share.

const ICONS = {
  play: "M8 5.5v13l10.5-6.5z",
  pause: "M7.5 5.5h2v13h-2zM14.5 5.5h2v13h-2z",
  stop: "M7.5 7.5h9v9h-9z",
  plus: "M12 5v14M5 12h14",
  minus: "M5 12h14",
  close: "M6 6l12 12M18 6L6 18",
  back: "M14.5 6l-6 6 6 6",
  more: "M5 12h.5M12 12h.5M19 12h.5",
  search: "M11 4.5a6.5 6.5 0 1 0 0 13 6.5 6.5 0 0 0 0-13zM16 16l4 4",
  download: "M12 4v11M7.5 11l4.5 4.5 4.5-4.5M5 20h14",
  upload: "M12 16V5M7.5 9L12 4.5 16.5 9M5 20h14",
  pencil: "M4.5 19.5l1-4.5L16 4.5 19.5 8 9 18.5zM13.5 7l3.5 3.5",
  person: "M12 4.5a3.5 3.5 0 1 0 0 7 3.5 3.5 0 0 0 0-7zM5 20c.5-3.5 3-5 7-5s6.5 1.5 7 5",
  doubt: "M9 9a3 3 0 1 1 4.5 2.6c-1 .6-1.5 1.2-1.5 2.4M12 18.5v.1",
  undo: "M9 5L4.5 9.5 9 14M5 9.5h9.5a5 5 0 0 1 0 10H11",
  bin: "M5 7h14M10 4h4M7 7l.8 13h8.4L17 7",
};

/** Makes an element. Children that are strings are always text, never markup. Keys like `--x` set CSS variables. */
export function h(tag, properties = {}, ...children) {
  const element = document.createElement(tag);
  for (const [key, value] of Object.entries(properties)) {
    if (key.startsWith("--")) element.style.setProperty(key, value);
    else element[key] = value;
  }
  return fill(element, ...children);
}

/** Replaces an element's children. Those that are null or false are left out. */
export function fill(element, ...children) {
  element.replaceChildren(...children.flat().filter((child) => child != null && child !== false));
  return element;
}

/**
 * Gives `parent` one child for each item. A child whose key is as before stays, and with it the focus and any selection.
 * Children that have an `update` are given their item each time.
 */
export function reconcile(parent, items, keyOf, make) {
  const before = new Map([...parent.children].map((child) => [child.key, child]));
  const children = items.map((item) => {
    const key = JSON.stringify(keyOf(item));
    const child = before.get(key) ?? Object.assign(make(item), { key });
    before.delete(key);
    child.update?.(item);
    return child;
  });
  const kept = new Set(children);
  for (const child of [...parent.children]) if (!kept.has(child)) child.remove();
  let next = parent.firstChild;
  for (const child of children) {
    if (child === next) next = next.nextSibling;
    else parent.insertBefore(child, next);
  }
  return children;
}

export function svg(tag, attributes, ...children) {
  const element = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [key, value] of Object.entries(attributes)) element.setAttribute(key, value);
  return fill(element, ...children);
}

export const icon = (name) =>
  svg("svg", { class: `icon icon-${name}`, viewBox: "0 0 24 24", "aria-hidden": true }, svg("path", { d: ICONS[name] }));

export const iconButton = (name, label, onclick) =>
  h("button", { type: "button", className: "round", ariaLabel: label, title: label, onclick }, icon(name));

export function clock(seconds) {
  const whole = Math.floor(seconds);
  const two = (number) => String(number).padStart(2, "0");
  const minutes = Math.floor(whole / 60);
  return `${minutes < 60 ? minutes : `${Math.floor(minutes / 60)}:${two(minutes % 60)}`}:${two(whole % 60)}`;
}

export const counted = (count, noun) => `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;

/** Gives the index of the last of the ordered `spans` that has begun by `time`, or -1. */
export function lastBegun(spans, time) {
  let [low, high] = [0, spans.length];
  while (low < high) {
    const middle = (low + high) >> 1;
    if (spans[middle].start <= time + 0.005) low = middle + 1;
    else high = middle;
  }
  return low - 1;
}

export const nameOf = (speaker) => speaker.name ?? `Unknown ${speaker.id}`;

/** A speaker's colour follows from their id, so that no edit changes anyone else's. */
export const colourOf = (id) => `var(--voice-${(Number(id?.match(/\d+/)?.[0] ?? 1) + 7) % 8})`;

/** Shows a speaker's name with their colour. */
export function nameTag(tag, speaker, properties = {}) {
  return h(tag, { className: speaker.name ? "name" : "name unknown", "--voice": colourOf(speaker.id), ...properties },
    h("bdi", {}, nameOf(speaker)), speaker.best_effort && h("small", { className: "badge" }, "best effort"));
}
