import { element, quiet, smallButton } from "./dom.js";
import { editorFor } from "./fields.js";
import { resultView } from "./results.js";
import { SAMPLES } from "./samples.js";

const byId = (id) => document.getElementById(id);
const tasks = await (await fetch("playground/tasks.json")).json();
const drafts = new Map();
let task, editors, running;

async function call(path, body, signal) {
  const token = byId("token").value.trim();
  const headers = { "Content-Type": "application/json", ...(token && { Authorization: `Bearer ${token}` }) };
  const reply = await fetch(path, { method: body ? "POST" : "GET", headers, body: JSON.stringify(body), signal });
  if (reply.status === 401) {
    byId("token-field").hidden = false;
    throw new Error(token ? "That token is wrong." : "This server needs a token. Enter it at the top of the page.");
  }
  const content = await reply.json().catch(() => ({}));
  if (!reply.ok) throw new Error(content.error ?? `The server answered ${reply.status}.`);
  return content;
}

const read = () => Object.fromEntries(Array.from(editors, ([name, editor]) => [name, editor.read()]));

function show(content, isBusy = false) {
  byId("result").replaceChildren(content);
  byId("run").disabled = isBusy;
}

function fill(values) {
  // The question comes after what it builds on, and before the short settings.
  const context = task.further_inputs.filter((name) => ["persona", "history", "files"].includes(name));
  const names = new Set([...context, task.text_field, ...task.further_inputs.filter((name) => name !== "today")]);
  mount(new Map(Array.from(names, (name) => [name, editorFor(name, values[name], task.plain_texts.includes(name))])));
}

function mount(chosen) {
  running?.abort();
  drafts.set(task.name, (editors = chosen));
  byId("fields").replaceChildren(...Array.from(editors.values(), (editor) => editor.node).flat());
  show(quiet("Change the request, or run it as it is."));
}

function open() {
  task = tasks.find(({ name }) => `#${name}` === location.hash) ?? tasks[0];
  for (const tab of byId("tasks").children) tab.ariaCurrent = tab.textContent === task.name ? "page" : null;
  byId("summary").textContent = task.summary;
  const samples = Object.entries(SAMPLES[task.name] ?? {});
  byId("samples").replaceChildren(quiet("Examples"), ...samples.map(([name, one]) => smallButton(name, () => fill(one))));
  if (drafts.has(task.name)) mount(drafts.get(task.name));
  else fill(samples[0]?.[1] ?? {});
}

async function run() {
  running?.abort();
  const { signal } = (running = new AbortController());
  show(quiet("Working…"), true);
  try {
    const request = read();
    const { loaded } = (await call("v1/status", undefined, signal)).tasks[task.name];
    if (!loaded) show(quiet("Loading the model. Its first use downloads it, which can take many minutes."), true);
    const result = await call(`v1/${task.name}`, request, signal);
    const reasons = task.further_inputs.includes("thinking");
    const decisions = reasons ? (await call("v1/explain", { result }, signal)).decisions : [];
    const choose = (question) => {
      fill({ ...request, [task.text_field]: question });
      run();
    };
    show(resultView(task, request, result, decisions, choose));
  } catch (error) {
    const cause = error instanceof TypeError ? `The server could not be reached (${error.message}).` : error.message;
    if (!signal.aborted) show(element("p", { className: "error", role: "alert" }, cause));
  }
}

const tab = ({ name, summary }) => element("button", { title: summary, onclick: () => (location.hash = name) }, name);
byId("tasks").append(...tasks.map(tab));
byId("request").onsubmit = (event) => {
  event.preventDefault();
  run();
};
byId("request").onkeydown = (event) => {
  if (event.key === "Enter" && (event.ctrlKey || event.metaKey)) run();
};
addEventListener("hashchange", open);
open();
call("v1/status").catch(() => {}); // It shows the token's field, if the server has a token.
