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
  for (const verdict of all(".fold .ec-notice")) verdict.hidden = !verdict.closest(".run") && lacks(verdict);
  const histories = all(".fold > summary").filter((title) => title.textContent.startsWith("History of "));
  for (const title of [...histories, ...all(".run > summary")]) title.parentElement.hidden = lacks(title);
}
document.querySelector(".controls").addEventListener("input", applyControls);
document.querySelector(".controls").addEventListener("submit", (event) => event.preventDefault());
applyControls();

const contents = document.getElementById("contents");
const titles = all(".ec-major").filter((title) => !title.closest("[data-view]:not([data-view=pooled])"));
contents.append(...titles.map((title) => new Option(title.firstElementChild.textContent)));
contents.addEventListener("change", () => {
  // Of a suite's three rankings only one is laid out, so go by the first thing visible from its title on.
  let place = titles[contents.selectedIndex - 1];
  place = place?.closest("[data-view]") ?? place;
  while (place?.hidden) place = place.nextElementSibling;
  if (place) scrollBy(0, place.getBoundingClientRect().top - 60);
});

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
