// An editor for each kind of input. Each is {node, read}, and `read` gives undefined for "not given".
import { element, smallButton } from "./dom.js";

const area = (value, more = {}) => element("textarea", { value: value ?? "", rows: 1, dir: "auto", ...more });
const select = (choices, value) =>
  Object.assign(element("select", {}, choices.map((choice) => element("option", {}, choice))), { value: value ?? choices[0] });
const labelled = (label, input, half = false) =>
  element("label", { className: half ? "field half" : "field" }, element("span", {}, label), input);
const unlessEmpty = (value) => (value.length ? value : undefined);

const text = (label) => (value) => {
  const input = area(value);
  return { node: labelled(label, input), read: () => input.value };
};

const line = (label, type = "text") => (value) => {
  const input = element("input", { type, value: value ?? "" });
  const read = () => (type === "number" && input.value ? Number(input.value) : unlessEmpty(input.value));
  return { node: labelled(label, input, true), read };
};

const choice = (label, choices) => (value) => {
  const input = select(choices, value);
  return { node: labelled(label, input, true), read: () => input.value };
};

const lines = (label) => (value) => {
  const input = area(value?.join("\n"), { placeholder: "One per line" });
  return { node: labelled(label, input), read: () => unlessEmpty(input.value.split("\n").filter((one) => one.trim())) };
};

const json = (label) => (value) => {
  const input = area(value === undefined ? "" : JSON.stringify(value, null, 2), { spellcheck: false });
  const read = () => {
    try {
      return input.value.trim() ? JSON.parse(input.value) : undefined;
    } catch (error) {
      throw new Error(`${label}: ${error.message}`);
    }
  };
  return { node: labelled(label, input), read };
};

// Rows of a short key and a text. `keyInput` gets the key, or for a new row undefined, and the row's place.
const pairs = (label, noun, keyInput, toPairs, fromPairs) => (value) => {
  const rows = element("div");
  const add = ([key, content] = []) => {
    const first = Object.assign(keyInput(key, rows.children.length), { ariaLabel: `Key of the ${noun}` });
    const remove = smallButton("×", () => row.remove(), { ariaLabel: `Remove the ${noun}`, className: "" });
    const row = element("div", { className: "entry" }, first, area(content, { ariaLabel: `Text of the ${noun}` }), remove);
    rows.append(row);
    return row;
  };
  (value ? toPairs(value) : []).forEach((pair) => add(pair));
  const another = smallButton(`Add a ${noun}`, () => add().children[1].focus());
  const node = element("fieldset", { className: "field" }, element("legend", {}, label), rows, another);
  return { node, read: () => fromPairs(Array.from(rows.children, ({ children }) => [children[0].value, children[1].value])) };
};

const records = (key, content) => [
  (list) => list.map((one) => [one[key], one[content]]),
  (list) => list.map(([first, second]) => ({ [key]: first, [content]: second })),
];
const named = (prefix) => {
  let made = 0;
  return (key) => element("input", { value: key ?? `${prefix}-${++made}` });
};
const role = (key, place) => select(["user", "assistant"], key ?? (place % 2 ? "assistant" : "user"));

function persona(value) {
  const [name, identity] = [text("Persona's name")(value?.name), text("Persona's role and country")(value?.identity)];
  const read = () => (name.read() || identity.read() ? { name: name.read(), identity: identity.read() } : undefined);
  return { node: [name.node, identity.node], read };
}

const EDITORS = {
  question: text("Question"),
  query: text("Question"),
  text: text("Text"),
  history: pairs("Conversation", "turn", role, ...records("role", "content")),
  notes: pairs("Current notes", "note", named("note"), ...records("id", "text")),
  files: pairs("Files", "file", named("file"), Object.entries, Object.fromEntries),
  known_answers: lines("Known answers"),
  types: lines("Types"),
  entities: lines("Entities"),
  persona,
  context_packet: json("Context packet (JSON)"),
  research_type: line("Research type"),
  count: line("How many queries", "number"),
  specificity: choice("Specificity", ["balanced", "broad", "narrow"]),
  domain: choice("Domain", ["general", "equity"]),
  thinking: choice("Thinking", ["auto", "always", "never"]),
};

const optional = (label) => (value) => {
  const { node, read } = text(label)(value);
  return { node, read: () => unlessEmpty(read()) };
};

export const editorFor = (name, value, isText) => (EDITORS[name] ?? (isText ? optional : json)(name))(value);
