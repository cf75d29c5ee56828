"use strict";
const FOLDED_ROWS = 20; // as in the style of .folded

// An interval sorts by its lower end, and "<0.001" just before 0.001.
function figureIn(cell) {
  const text = cell.textContent.replaceAll(",", "");
  return text.startsWith("<") ? parseFloat(text.slice(1)) / 2 : parseFloat(text);
}

function sortBy(heading) {
  const table = heading.closest("table");
  const sign = heading.getAttribute("aria-sort") === "ascending" ? -1 : 1;
  for (const other of heading.parentNode.cells) other.removeAttribute("aria-sort");
  heading.setAttribute("aria-sort", sign > 0 ? "ascending" : "descending");
  const cellOf = (row) => row.cells[heading.cellIndex];
  const byName = (one, other) =>
    sign * cellOf(one).textContent.localeCompare(cellOf(other).textContent, "en", { numeric: true });
  const byFigure = (one, other) => {
    const [first, second] = [figureIn(cellOf(one)), figureIn(cellOf(other))];
    return isNaN(first) - isNaN(second) || sign * (first - second) || 0; // empty cells come last
  };
  const rows = [...table.tBodies[0].rows];
  const isText = heading.matches(".job") || rows.every((row) => isNaN(figureIn(cellOf(row))));
  table.tBodies[0].append(...rows.sort(isText ? byName : byFigure));
}

function fold(table) {
  const button = document.createElement("button");
  button.className = "unfold";
  button.onclick = () => {
    const isFolded = table.classList.toggle("folded");
    button.textContent = isFolded ? `Show all ${table.tBodies[0].rows.length} rows` : "Show fewer rows";
  };
  table.parentNode.after(button);
  button.onclick();
}

function setUpJobs() {
  const [first, second, view] = ["first", "second", "view"].map((id) => document.getElementById(id));
  const exhibits = new Map();
  for (const figure of [...view.children, ...document.getElementById("others").content.children]) {
    exhibits.set(figure.dataset.exhibit, figure);
  }
  second.append(...[...first.options].map((option) => option.cloneNode(true)));

  function figuresOf(job) {
    const figures = job.dataset.exhibits.split(" ").filter(Boolean).map((place) => exhibits.get(place));
    return new Map(figures.map((figure) => [figure.dataset.file, figure]));
  }

  function cellFor(job, figure, file, isPaired) {
    const cell = figure ? figure.cloneNode(true) : document.createElement("figure");
    if (!figure) cell.append(`No ${file} here.`);
    if (isPaired) {
      const owner = document.createElement("div");
      owner.className = "owner";
      owner.textContent = job.dataset.name;
      cell.prepend(owner);
    }
    return cell;
  }

  function show() {
    const jobs = [first, second].filter((choice) => choice.value).map((choice) => choice.selectedOptions[0]);
    const figures = jobs.map(figuresOf);
    const files = new Set(figures.flatMap((own) => [...own.keys()]));
    const isPaired = jobs.length > 1;
    const row = (file) => jobs.map((job, side) => cellFor(job, figures[side].get(file), file, isPaired));
    view.classList.toggle("pairs", isPaired);
    view.replaceChildren(...[...files].flatMap(row));
    document.getElementById("lacks").textContent = jobs.map((job) => job.dataset.lacks ?? "").join(" ").trim();
  }

  first.onchange = second.onchange = show;
  const known = new Set([...first.options].map((option) => option.value));
  for (const link of document.querySelectorAll("a[data-job]")) {
    if (!known.has(link.dataset.job)) link.removeAttribute("href");
    else link.onclick = () => {
      first.value = link.dataset.job;
      show();
    };
  }
  // After a reload, the browser may have put the reader's choices back.
  addEventListener("pageshow", show);
}

for (const table of document.querySelectorAll("table.ranking")) {
  for (const heading of table.tHead.rows[0].cells) heading.onclick = () => sortBy(heading);
  if (table.tBodies[0].rows.length > FOLDED_ROWS) fold(table);
}
if (document.getElementById("jobs")) setUpJobs();
// Within a frame, as MLflow shows this file, a plain link to a section would load another page.
document.addEventListener("click", (event) => {
  const link = event.target.closest("a[href^='#']");
  if (link) {
    event.preventDefault();
    document.querySelector(link.getAttribute("href")).scrollIntoView();
  } else if (event.target.matches("img")) {
    const figure = event.target.closest("figure");
    const isEnlarged = !figure.matches(".enlarged");
    const peers = figure.parentNode.querySelectorAll(`[data-file="${CSS.escape(figure.dataset.file)}"]`);
    for (const peer of peers) peer.classList.toggle("enlarged", isEnlarged);
  }
});
