// Looks in the ENTRIES of search_entries.js. Names compare as in reference/search.c. Here the words
// of comments and of the manual count too.
"use strict";

const MOST_RESULTS = 100;
const MOST_SUGGESTIONS = 5;
const MOST_EDITS = 4;
const TEXT_LENGTH = 220;
const MODULES = [["tensorflow.", "tf."], ["tf.keras.", "keras."], ["tf.raw_ops.", ""], ["raw_ops.", ""]];
const C_PREFIX = /^(?:[Tt][Ff][Oo]_|Tfo(?=[A-Z]))/;
const GENERATED_END = /(?:with|inst|attrs|defaults|outputs|attrsprint)$/;

function usualSpelling(query) {
  for (const [from, to] of MODULES) {
    if (query.startsWith(from)) query = to + query.slice(from.length);
  }
  return query.replace(/\(\)$/, "");
}

const fold = (name) => name.replace(C_PREFIX, "").replace(/[_ >-]/g, "").toLowerCase();
const lastWord = (name) => name.slice(name.lastIndexOf(".") + 1);

for (const entry of ENTRIES) {
  entry.folded = fold(entry.name);
  entry.words = `${entry.name} ${entry.text}`.toLowerCase();
}

// The tests of how well an entry fits a query, the best first.
function tiers(query) {
  const folded = fold(query);
  const stem = C_PREFIX.test(query) ? folded.replace(GENERATED_END, "") : folded;
  const words = query.toLowerCase().split(/\s+/);
  return [
    (entry) => entry.name === query || (entry.kind === "op" && entry.c === query),
    (entry) => entry.folded === folded,
    (entry) => entry.folded === stem && entry.kind !== "manual",
    (entry) => `.${entry.folded}`.endsWith(`.${folded}`),
    (entry) => entry.kind !== "manual" && entry.folded.includes(folded),
    (entry) => entry.folded.includes(folded),
    (entry) => words.every((word) => entry.words.includes(word)),
  ];
}

function find(query) {
  const found = new Set();
  for (const fits of tiers(query)) {
    const entries = ENTRIES.filter(fits).sort((a, b) => a.folded.length - b.folded.length);
    for (const entry of entries) found.add(entry);
  }
  return [...found];
}

// Levenshtein's.
function distance(a, b) {
  let costs = Array.from({length: a.length + 1}, (_, i) => i);
  for (const letter of b) {
    const next = [costs[0] + 1];
    for (let i = 0; i < a.length; i++) {
      next.push(Math.min(costs[i] + (a[i] !== letter), costs[i + 1] + 1, next[i] + 1));
    }
    costs = next;
  }
  return costs[a.length];
}

// A wrong or missing module counts as one edit.
function nearest(query) {
  const folded = fold(query);
  const edits = ENTRIES.map((entry) => entry.kind === "manual" ? Infinity : Math.min(
      distance(folded, entry.folded), distance(lastWord(folded), lastWord(entry.folded)) + 1));
  const fewest = Math.min(MOST_EDITS, 1 + Math.floor(lastWord(folded).length / 3), ...edits);
  return ENTRIES.filter((_, i) => edits[i] === fewest).slice(0, MOST_SUGGESTIONS);
}

// The start of a text, or the part of a long one that has the query's first word.
function excerpt(text, query) {
  if (text.length <= TEXT_LENGTH) return text;
  const at = text.toLowerCase().indexOf(query.toLowerCase().split(/\s+/)[0]);
  const start = at < TEXT_LENGTH / 2 ? 0 : text.indexOf(" ", at - TEXT_LENGTH / 3) + 1;
  const end = text.indexOf(" ", start + TEXT_LENGTH);
  return (start ? "… " : "") + (end < 0 ? text.slice(start) : `${text.slice(start, end)} …`);
}

// Strings become text nodes, so nothing that is typed is taken for HTML.
function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

function resultItem(entry, query) {
  const name = element(entry.kind === "manual" ? "span" : "code", {}, entry.name);
  const link = element("a", {href: entry.url}, name);
  if (entry.c) link.append(" → ", element("code", {}, entry.c));
  const kind = element("span", {className: "mark"}, entry.kind);
  const item = element("li", {}, link, " ", kind);
  if (entry.code) item.append(element("div", {}, element("code", {}, entry.code)));
  item.append(element("p", {}, excerpt(entry.text, query)));
  return item;
}

function search(typed) {
  const query = usualSpelling(typed.trim().slice(0, box.maxLength));
  if (!query) return ["Type an op, a C name, a name from Python, or words of the manual.", []];
  const found = find(query);
  const count = found.length === 1 ? "1 result" : `${found.length} results`;
  const cut = found.length > MOST_RESULTS ? `, of which ${MOST_RESULTS} are shown` : "";
  const shown = found.length ? found.slice(0, MOST_RESULTS) : nearest(query);
  const status = found.length ? `${count} for “${typed}”${cut}.`
      : `Nothing has “${typed}” in it.${shown.length ? " Did you mean:" : ""}`;
  return [status, shown.map((entry) => resultItem(entry, query))];
}

function show() {
  const [status, items] = search(box.value);
  document.getElementById("status").textContent = status;
  document.getElementById("results").replaceChildren(...items);
}

const box = document.getElementById("query");
box.value = new URLSearchParams(location.search).get("q") ?? "";
box.addEventListener("input", show);
// The address follows when the box is left, so that Back returns to these results.
box.addEventListener("change", () => {
  history.replaceState(null, "", `?${new URLSearchParams({q: box.value})}`);
});
box.focus();
show();
