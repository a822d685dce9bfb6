
// A page ends after this many cells and marks, which keeps the grid quick however many there are.
const PAGE_SIZE = 2000;
const MOST_FLAT_HEADINGS = 5;
const APART = { examples: "example, in no benchmark rate", injected: "injected, in no benchmark rate" };
const SYMBOLS = {
  resolved: "✓", unresolved: "✗", regressed: "R", no_patch: "–", apply_failed: "A", syntax_error: "S",
  compile_error: "C", forbidden: "F", timeout: "T", over_limit: "L", not_simulated: "?", error: "!",
  no_alarm: "✓", false_alarm: "✗", no_answer: "–", set_aside: "·", proved: "≡", same_as_bug: "=",
};

const { entries, instances } = JSON.parse(byId("data").textContent);
for (const instance of instances) {
  instance.marks = instance.marks.map(([column, sample, outcome, judged], index) => (
    { instance, index, entry: entries[column], sample, outcome, judged }
  ));
}
const allMarks = instances.flatMap((instance) => instance.marks);
const markOfButton = new WeakMap();
let [columns, pages, pageNumber, chosen] = [[], [], 0, null];

function filter() {
  const [search, project, model, task, outcome] = ["search", "project", "model", "task", "outcome"].map(
    (id) => byId(id).value,
  );
  const isWanted = (entry) => (!model || entry.name === model) && (!task || `${entry.task}` === task);
  const hasOutcome = (mark) => !outcome || outcome === mark.outcome || outcome === `judge: ${mark.judged}`;
  columns = entries.filter(isWanted);
  [pages, pageNumber] = [[], 0];
  let room = 0;
  for (const instance of instances) {
    if (!instance.id.toLowerCase().includes(search.trim().toLowerCase())) continue;
    if (project && instance.project !== project) continue;
    const marks = instance.marks.filter((mark) => isWanted(mark.entry) && hasOutcome(mark));
    if (outcome && !marks.length) continue;
    if (room <= 0) {
      pages.push([]);
      room = PAGE_SIZE;
    }
    pages.at(-1).push({ instance, marks });
    room -= marks.length + columns.length + 1;
  }
  drawGrid();
}

function drawGrid() {
  const heading = html("tr", {}, html("th", {}, "instance"), columns.map(drawHeading));
  const crowded = columns.length > MOST_FLAT_HEADINGS;
  const rows = (pages[pageNumber] ?? []).map(drawRow);
  byId("grid").replaceChildren(html("table", crowded ? { class: "crowded" } : {}, html("thead", {}, heading), html("tbody", {}, rows)));
  byId("grid").scrollTop = 0;
  const matching = pages.flat().reduce((sum, row) => sum + row.marks.length, 0);
  const position = pages.length > 1 ? `, page ${pageNumber + 1} of ${pages.length}` : "";
  const [shown, total] = [matching, allMarks.length].map((count) => count.toLocaleString("en"));
  byId("count").textContent = `${shown} of ${total} predictions${position}`;
  byId("previous").hidden = byId("next").hidden = pages.length < 2;
  byId("previous").disabled = pageNumber === 0;
  byId("next").disabled = pageNumber === pages.length - 1;
}

function drawHeading(entry) {
  const notes = [entry.method, !byId("task").value && `Task ${entry.task}`, ...entry.notes].filter(Boolean);
  const title = [entry.name, ...notes].join(", ");
  const name = columns.length > MOST_FLAT_HEADINGS ? entry.name.replace(/^[\w.-]+\//, "") : entry.name;
  return html("th", { title }, html("div", {}, name, notes.map((note) => html("small", {}, note))));
}

function drawRow({ instance, marks }) {
  const cells = new Map(columns.map((entry) => [entry, html("div", { class: "marks" })]));
  for (const mark of marks) cells.get(mark.entry).append(drawMark(mark));
  const facts = [
    APART[instance.scope] ?? instance.project,
    instance.author && `${instance.author} report`,
    instance.reference && `${instance.reference} reference`,
  ];
  const project = html("small", {}, facts.filter(Boolean).join(" · "));
  return html("tr", {}, html("th", {}, instance.id, project), [...cells.values()].map((cell) => html("td", {}, cell)));
}

function drawMark(mark) {
  const title = `sample ${mark.sample}: ${words(mark.outcome)}${mark.judged && `; judge: ${mark.judged}`}`;
  const classes = `mark ${mark.outcome}${mark.judged === "matched" ? " matched" : ""}`;
  const button = html("button", { class: classes, title, "aria-label": title }, SYMBOLS[mark.outcome]);
  if (mark === chosen) button.setAttribute("aria-current", "true");
  markOfButton.set(button, mark);
  return button;
}

async function choose(button) {
  const mark = markOfButton.get(button);
  if (!mark) return;
  chosen = mark;
  byId("grid").querySelector("[aria-current]")?.removeAttribute("aria-current");
  button.setAttribute("aria-current", "true");
  const rows = await unpack(mark.instance.details);
  if (mark === chosen) byId("details").replaceChildren(drawDetails(rows[mark.index], mark.entry, mark));
}

function addOptions(id, values, label = String) {
  for (const value of new Set(values)) byId(id).append(html("option", { value }, label(value)));
}

function turnPage(by) {
  pageNumber += by;
  drawGrid();
}

function start() {
  const present = new Set(allMarks.map((mark) => mark.outcome));
  const outcomes = Object.keys(SYMBOLS).filter((outcome) => present.has(outcome));
  const answers = allMarks.filter((mark) => mark.judged).map((mark) => `judge: ${mark.judged}`);
  addOptions("project", instances.map((instance) => instance.project).sort());
  addOptions("model", entries.map((entry) => entry.name).sort());
  addOptions("task", entries.map((entry) => entry.task).sort(), (task) => `Task ${task}`);
  addOptions("outcome", [...outcomes, ...answers.sort()], words);
  const key = (classes, symbol, text) => html("span", {}, html("i", { class: `mark ${classes}` }, symbol), text);
  byId("legend").append(...outcomes.map((outcome) => key(outcome, SYMBOLS[outcome], words(outcome))));
  if (answers.includes("judge: matched")) byId("legend").append(key("no_patch matched", "", "matched by the judge"));

  document.querySelector(".filters").addEventListener("input", filter);
  byId("grid").addEventListener("click", (event) => choose(event.target));
  byId("previous").addEventListener("click", () => turnPage(-1));
  byId("next").addEventListener("click", () => turnPage(1));
  if (entries.length > 4 * MOST_FLAT_HEADINGS) byId("task").value = entries[0].task;
  filter();
  choose(byId("grid").querySelector(".unresolved, .regressed") ?? byId("grid").querySelector(".mark"));
}

start();
