import { wordDiff } from "./diff.js";
import { element, quiet } from "./dom.js";

const titled = (title, ...content) => [element("h3", {}, title), ...content.flat()];
const paragraph = (className, ...content) => element("p", { className: `text ${className}`, dir: "auto" }, ...content);
const badge = (text, kind = "") => element("span", { className: `badge ${kind}` }, text);
const list = (title, items, tag = "ul") =>
  titled(title, items.length ? element(tag, {}, items.map((item) => element("li", { dir: "auto" }, item))) : quiet("None"));

function rewrite(before, after) {
  const runs = wordDiff(before, after).flatMap(({ kind, text }) =>
    kind === "same" ? text : [element(kind, {}, text.trimEnd()), text.slice(text.trimEnd().length)],
  );
  const changes = before === after ? [] : titled("What changed", paragraph("diff", runs));
  return [...titled("Rewritten", paragraph("output", after)), ...changes];
}

function analysis(result, request, choose) {
  if (result.needs_clarification) {
    const options = result.clarification_options.map((option) =>
      element(
        "button",
        { type: "button", className: "option", onclick: () => choose(option.example_query) },
        element("strong", {}, option.label),
        " ",
        option.is_most_common && badge("most common"),
        quiet(option.example_query),
      ),
    );
    return titled("What did you mean?", paragraph("", result.clarification_needed_reason), options);
  }
  const classes = [result.query_category, result.intent, result.complexity].filter(Boolean).map((name) => badge(name));
  const { context_changes, typos_fixed, quality_changes } = result.processing_applied;
  const changes = [...context_changes, ...typos_fixed, ...quality_changes];
  return [
    ...rewrite(result.original_query, result.processed_query),
    ...titled("Class", element("div", { className: "row" }, classes, quiet(`confidence ${result.confidence.toFixed(2)}`))),
    ...(changes.length ? list("Why", changes) : []),
  ];
}

const VIEWS = {
  expand: (result) => [
    ...rewrite(result.original, result.rewritten),
    ...list("Search with", result.queries),
    quiet(`confidence ${result.confidence.toFixed(2)}`),
  ],
  search: (result) => rewrite(result.original, result.query),
  analyze: analysis,
  plan: (result) => list("Queries", result.queries, "ol"),
  answer: (result) => titled("Answer", result.answer ? paragraph("output", result.answer) : quiet("None")),
  notes: (result, request) => [
    ...list("Add", result.additions.map((note) => [note.text, " ", badge(note.importance)])),
    ...list("Remove", result.removals.map((id) => `${id}: ${request.notes.find((note) => note.id === id)?.text}`)),
  ],
  entities: (result) => list("Entities", result.entities.map((one) => [one.name, " ", badge(one.type)])),
  relations: (result) =>
    list("Relationships", result.relationships.map((one) => [one.source, " ", badge(one.type), " ", one.target])),
};

const mainField = (name, value) =>
  titled(name, paragraph("output", typeof value === "string" ? value : JSON.stringify(value, null, 2)));

function chain({ title, reasoning }) {
  const step = (className, label, ...content) =>
    element("li", { className }, element("strong", {}, label), element("span", { dir: "auto" }, ...content));
  const grounds = ({ premises, leap }) => premises.length > 0 && quiet(` from ${premises.join(", ")}${leap ? ", by a leap" : ""}`);
  const facts = reasoning.facts.map((fact) => step("fact", fact.label, fact.text));
  const conclusions = reasoning.conclusions.map((one) => step("conclusion", one.label, one.text, grounds(one)));
  return [title && paragraph("", title), element("ol", { className: "chain" }, facts, conclusions)];
}

function status({ status, reason, latency_ms, model, model_calls, cached }) {
  const time = latency_ms < 1000 ? `${Math.round(latency_ms)} ms` : `${(latency_ms / 1000).toFixed(1)} s`;
  const calls = cached ? "from the cache" : `${model_calls} model call${model_calls === 1 ? "" : "s"}`;
  const facts = element("div", { className: "row", id: "meta" }, badge(status, status), quiet(`${time} · ${calls} · ${model}`));
  return [facts, reason && paragraph("quiet", reason)];
}

export function resultView(task, request, result, decisions, choose) {
  const chains = decisions.filter((decision) => decision.reasoning).flatMap(chain);
  const raw = (title, value) =>
    element("details", {}, element("summary", {}, title), element("pre", {}, JSON.stringify(value, null, 2)));
  return element(
    "div",
    {},
    status(result.meta),
    VIEWS[task.name]?.(result, request, choose) ?? mainField(task.output_field, result[task.output_field]),
    chains.length > 0 && titled("Reasoning", chains),
    raw(`The request to POST /v1/${task.name}`, request),
    raw("The result as JSON", result),
  );
}
