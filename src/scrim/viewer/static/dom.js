// What the pages share for building and updating their elements.

export const byId = (id) => document.getElementById(id);

// An element. Text among its children is always text, never markup.
export function make(tag, { style, ...properties } = {}, ...children) {
  const element = Object.assign(document.createElement(tag), properties);
  Object.assign(element.style, style);
  element.append(...children);
  return element;
}

// Leaves the children alone unless they would change, so that focus and layout are spared.
export function fill(parent, children) {
  const markup = (elements) => Array.from(elements, (element) => element.outerHTML).join("");
  if (markup(parent.children) !== markup(children)) parent.replaceChildren(...children);
}

// Writing the same text again would still cost a layout.
export function write(element, text) {
  if (element.textContent !== String(text)) element.textContent = text;
}

// Gives a list one child for each item, and has `update` bring each up to date.
export function list(parent, items, makeChild, update) {
  while (parent.children.length > items.length) parent.lastChild.remove();
  while (parent.children.length < items.length) parent.append(makeChild(parent.children.length));
  items.forEach((item, index) => update(parent.children[index], item, index));
}

// A cleared 2D context that measures in CSS pixels, with the canvas's size.
export function surface(canvas) {
  const { clientWidth: width, clientHeight: height } = canvas;
  const density = Math.min(devicePixelRatio, 2);
  const [across, down] = [Math.round(width * density), Math.round(height * density)];
  if (canvas.width !== across || canvas.height !== down) {
    Object.assign(canvas, { width: across, height: down });
  }
  const pen = canvas.getContext("2d");
  pen.setTransform(density, 0, 0, density, 0, 0);
  pen.clearRect(0, 0, width, height);
  return { pen, width, height };
}

export const nextPaint = () => new Promise(requestAnimationFrame);
export const sleep = (milliseconds) => new Promise((wake) => setTimeout(wake, milliseconds));
