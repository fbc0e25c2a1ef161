// Building the page. Text is only ever appended as text, so no name can become markup.

export const $ = id => document.getElementById(id);

export function h(tag, attributes = {}, ...children) {
  const element = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) element[name] = value;
    else if (value !== false && value != null) element.setAttribute(name, value);
  }
  return fill(element, ...children);
}

export function fill(element, ...children) {
  element.replaceChildren(...children.flat(Infinity).filter(Boolean));
  return element;
}

export function styled(element, properties) {
  for (const [name, value] of Object.entries(properties)) element.style.setProperty(name, value);
  return element;
}

export function button(label, key, onclick, attributes = {}) {
  return h("button", { type: "button", onclick, ...attributes }, label, key && h("kbd", { "aria-hidden": "true" }, key));
}

// Drawing a part of the page again must not cost a keyboard user their place in it.
export function refill(element, ...children) {
  const controls = () => [...element.querySelectorAll("button, input")];
  const place = controls().indexOf(document.activeElement);
  fill(element, ...children);
  controls()[place]?.focus();
}
