// Makes elements. A string only ever becomes a text node or an attribute's value, never markup.

/** @param {Child} child @returns {(Node | string)[]} */
function flatten(child) {
  if (Array.isArray(child)) return child.flatMap(flatten);
  if (child === null || child === undefined || child === false) return [];
  return [child instanceof Node ? child : String(child)];
}

/**
 * @template {keyof HTMLElementTagNameMap} K
 * @param {K} tag
 * @param {string | Record<string, string | number | boolean | null | undefined>} [attributes] A string is its class.
 * @param {...Child} children
 */
export function h(tag, attributes = {}, ...children) {
  const element = document.createElement(tag);
  for (const [name, value] of Object.entries(typeof attributes === "string" ? { class: attributes } : attributes)) {
    if (value === true) element.setAttribute(name, "");
    else if (value || value === 0 || (value === "" && name !== "class")) element.setAttribute(name, String(value));
  }
  element.append(...flatten(children));
  return element;
}

/** @param {Element} element @param {...Child} children */
export function fill(element, ...children) {
  element.replaceChildren(...flatten(children));
}

/** Fills an element and keeps its height, so that nothing below it moves. @param {HTMLElement} element @param {...Child} children */
export function fillInPlace(element, ...children) {
  const hadFocus = element.contains(document.activeElement);
  element.style.height = `${element.getBoundingClientRect().height}px`;
  element.classList.add("held");
  fill(element, children);
  element.tabIndex = -1;
  if (hadFocus) element.focus({ preventScroll: true });
}

let ids = 0;

export function newId() {
  return `e${ids++}`;
}

/** A part of a live page. It is drawn again only when what it shows has changed, so that typing and focus last. */
export function slot() {
  const node = h("div", "slot");
  /** @type {string | undefined} */
  let shown;
  return {
    node,
    /** @param {unknown} state @param {() => Child | Promise<Child>} draw */
    async show(state, draw) {
      const key = JSON.stringify(state);
      if (key === shown) return;
      const drawn = await draw();
      const hadFocus = node.contains(document.activeElement);
      fill(node, drawn);
      shown = key;
      if (hadFocus) document.querySelector("h1")?.focus({ preventScroll: true });
    },
  };
}
