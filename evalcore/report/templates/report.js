const all = (selector, within = document) => [...within.querySelectorAll(selector)];

// A chart is drawn when it first comes into view, so that the page opens at once.
const charts = new IntersectionObserver((entries) => {
  for (const { target, isIntersecting } of entries) {
    if (!isIntersecting) continue;
    charts.unobserve(target);
    const { data, layout } = JSON.parse(target.firstElementChild.textContent);
    const { color, fontFamily } = getComputedStyle(document.body);
    const theme = { paper_bgcolor: "#0000", plot_bgcolor: "#0000", font: { color, family: fontFamily } };
    Plotly.newPlot(target, data, { ...layout, ...theme }, CONFIG);
  }
});
all(".ec-chart").forEach((chart) => charts.observe(chart));

function applyControls() {
  const view = document.getElementById("view").value;
  const wanted = document.getElementById("filter").value.trim().toLowerCase();
  const lacks = (element) => !element.textContent.toLowerCase().includes(wanted);
  for (const part of all("[data-view]")) part.hidden = part.dataset.view !== view;
  for (const cell of all("td.ec-arm")) cell.parentElement.hidden = lacks(cell);
  for (const title of all(".run > summary")) title.parentElement.hidden = lacks(title);
}
document.querySelector(".controls").addEventListener("input", applyControls);
document.querySelector(".controls").addEventListener("submit", (event) => event.preventDefault());
applyControls();

document.addEventListener("click", ({ target }) => {
  const head = target.closest("table[data-table] th:not(.ec-cost)");
  if (!head) return;
  const [table, numeric] = [head.closest("table"), head.classList.contains("ec-number")];
  const sign = head.ariaSort ? (head.ariaSort === "ascending" ? -1 : 1) : numeric ? -1 : 1;
  all("th", table).forEach((other) => (other.ariaSort = null));
  head.ariaSort = sign > 0 ? "ascending" : "descending";
  const order = (a, b) => {
    const [x, y] = [a.cells[head.cellIndex], b.cells[head.cellIndex]];
    if (!numeric) return sign * x.textContent.localeCompare(y.textContent);
    // Absent figures go last either way.
    if (!x.dataset.order || !y.dataset.order) return !x.dataset.order - !y.dataset.order;
    return sign * (x.dataset.order - y.dataset.order);
  };
  table.tBodies[0].append(...[...table.tBodies[0].rows].sort(order));
});
