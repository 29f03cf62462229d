"use strict";

const { shared, charts } = JSON.parse(document.getElementById("figures").textContent);
const CONFIG = {
  displaylogo: false,
  showSendToCloud: false,
  modeBarButtonsToRemove: ["toImage", "select2d", "lasso2d", "autoScale2d", "resetCameraLastSave3d"],
};
const USUAL_WIDTH = 800;
const NARROW = 520;
const TOP_MARGIN = 26;
const MOST_UNFOLDED = 18;
// As in the style sheet.
const FOLDED_ROWS = 12;

// A fresh copy each time, since Plotly writes into what it is given.
function unpacked(value) {
  if (Array.isArray(value)) return value.map(unpacked);
  if (value === null || typeof value !== "object") return value;
  if ("shared" in value) return unpacked(shared[value.shared]);
  return Object.fromEntries(Object.entries(value).map(([key, item]) => [key, unpacked(item)]));
}

function chosen(figure) {
  const key = [...figure.querySelectorAll("select")].map((menu) => menu.selectedIndex).join();
  return charts[figure.dataset.chart][key];
}

// The page gives the title and the remark, so the plot needs no room for them.
function heightOf({ layout }, width) {
  const height = layout.height - layout.margin.t + TOP_MARGIN;
  if (layout.scene) return Math.min(height, 0.58 * width + 60);
  return layout.yaxis?.scaleanchor ? Math.min(height, width + 50) : height;
}

function draw(figure, width = figure.clientWidth) {
  const variant = chosen(figure);
  const { data, layout } = unpacked(variant);
  Object.assign(layout, { width, height: heightOf(variant, width), title: undefined });
  layout.margin.t = TOP_MARGIN;
  if (width < 0.9 * USUAL_WIDTH) {
    for (const trace of data) Object.assign(trace, trace.meta?.narrow);
  }
  if (width < NARROW) {
    for (const trace of data) if (trace.textfont) trace.textfont.size = 10;
    Object.assign(layout.margin, { l: 36, r: 8 });
    // A finger on a plot should scroll the page.
    if (!layout.scene) layout.dragmode = false;
  }
  const plot = figure.querySelector(".plot");
  plot.style.minHeight = `${layout.height}px`;
  figure.dataset.width = width;
  figure.querySelector(".remark").textContent = variant.remark;
  return Plotly.react(plot, data, layout, CONFIG);
}

function download(figure, format) {
  const { data, layout } = unpacked(chosen(figure));
  const camera = figure.querySelector(".plot").layout?.scene?.camera;
  if (camera) layout.scene.camera = camera;
  const size = { width: USUAL_WIDTH, height: layout.height, scale: format === "png" ? 2.5 : 1 };
  return Plotly.downloadImage({ data, layout }, { format, filename: figure.dataset.name, ...size });
}

function sortBy(heading) {
  const table = heading.closest("table");
  const descending = heading.ariaSort
    ? heading.ariaSort === "ascending"
    : !heading.classList.contains("text");
  table.querySelectorAll("thead th").forEach((other) => other.removeAttribute("aria-sort"));
  heading.ariaSort = descending ? "descending" : "ascending";
  const numberOf = (cell) => Number(cell.dataset.number?.replace("inf", "Infinity"));
  const rows = [...table.tBodies[0].rows].sort((first, second) => {
    const [a, b] = [first, second].map((row) => row.cells[heading.cellIndex]);
    const [x, y] = [a, b].map(numberOf);
    if (isNaN(x) !== isNaN(y)) return isNaN(x) ? 1 : -1;
    const order = isNaN(x) ? a.textContent.localeCompare(b.textContent, "en", { numeric: true }) : x - y;
    return descending ? -order : order;
  });
  table.tBodies[0].append(...rows);
}

// Figures are drawn as they come near, so that the page opens at once.
const figures = [...document.querySelectorAll("figure.chart")];
const near = new Set();
let printing = false;

function refresh() {
  if (printing) return;
  for (const figure of near) if (Number(figure.dataset.width) !== figure.clientWidth) draw(figure);
}

const watcher = new IntersectionObserver(
  (entries) => {
    for (const entry of entries) near[entry.isIntersecting ? "add" : "delete"](entry.target);
    refresh();
  },
  { rootMargin: "600px" },
);

for (const figure of figures) {
  figure.querySelector(".plot").style.minHeight = `${heightOf(chosen(figure), figure.clientWidth)}px`;
  figure.addEventListener("change", () => draw(figure));
  for (const button of figure.querySelectorAll("button")) {
    button.addEventListener("click", () => download(figure, button.dataset.format));
  }
  watcher.observe(figure);
}

for (const figure of document.querySelectorAll("figure.table")) {
  const count = figure.querySelector("tbody").rows.length;
  if (count <= MOST_UNFOLDED) continue;
  const button = Object.assign(document.createElement("button"), { className: "unfold" });
  button.addEventListener("click", () => {
    const folded = figure.classList.toggle("folded");
    button.textContent = folded ? `… and ${count - FOLDED_ROWS} more rows` : "Show fewer rows";
    button.ariaExpanded = !folded;
  });
  figure.querySelector(".scroll").after(button);
  button.click();
}

for (const heading of document.querySelectorAll("thead th")) {
  heading.tabIndex = 0;
  heading.addEventListener("click", () => sortBy(heading));
  heading.addEventListener("keydown", (event) => event.key === "Enter" && sortBy(heading));
}

addEventListener("resize", refresh);
addEventListener("beforeprint", () => {
  printing = true;
  figures.forEach((figure) => draw(figure, USUAL_WIDTH));
});
addEventListener("afterprint", () => {
  printing = false;
  figures.forEach((figure) => draw(figure));
});
