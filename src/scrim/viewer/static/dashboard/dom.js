export const byId = (id) => document.getElementById(id);

/** An element. Text among its children is always text, never markup. */
export function make(tag, { style, ...properties }, ...children) {
  const element = Object.assign(document.createElement(tag), properties);
  Object.assign(element.style, style);
  element.append(...children);
  return element;
}

/** Leaves the children alone unless they would change, so that focus and layout are spared. */
export function fill(parent, children) {
  const markup = (elements) => Array.from(elements, (element) => element.outerHTML).join("");
  if (markup(parent.children) !== markup(children)) parent.replaceChildren(...children);
}
