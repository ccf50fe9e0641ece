// The only way that anything enters the page. A string becomes a text node, never markup.
export function element(tag, properties = {}, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children.flat().filter((child) => child || child === 0));
  return made;
}

export const quiet = (text) => element("span", { className: "quiet" }, text);

export const smallButton = (text, onclick, more = {}) =>
  element("button", { type: "button", className: "small", onclick, ...more }, text);
