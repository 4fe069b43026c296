// Streamlit makes a chart anew when its data change. Give the new one the old one's zoom, unless the change
// was the reader's own.
(() => {
  if (window.evalcoreZooms) return;
  window.evalcoreZooms = true;
  const charts = () => [...document.querySelectorAll(".js-plotly-plot")].filter((chart) => chart._fullLayout);
  const name = (chart) => chart.closest("[class*=st-key-chart]").className.match(/st-key-\S+/)[0];
  const zoomed = ([key, axis]) =>
    /^[xy]axis$/.test(key) && !axis.autorange && `${axis.range}` !== `${[axis._rangeInitial0, axis._rangeInitial1]}`;
  const ranges = (chart) => Object.entries(chart._fullLayout).filter(zoomed).map(([key, axis]) => [`${key}.range`, axis.range]);

  let held = [];
  for (const kind of ["pointerdown", "keydown", "popstate"]) addEventListener(kind, () => (held = []), true);
  addEventListener("evalcore:redraw", () => {
    const waiting = held.filter(({ chart }) => !chart.isConnected);
    held = [...waiting, ...charts().map((chart) => ({ chart, name: name(chart), ranges: ranges(chart) }))];
    held = held.filter(({ ranges }) => ranges.length);
  });
  new MutationObserver(() => {
    held = held.filter((old) => {
      const successor = charts().find((chart) => chart !== old.chart && name(chart) === old.name);
      if (successor) Plotly.relayout(successor, Object.fromEntries(old.ranges));
      return !successor;
    });
  }).observe(document.body, { childList: true, subtree: true });
})();
