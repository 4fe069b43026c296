// Redraw the page when the server has newer results than it shows, by pressing a hidden button whose key
// names the version drawn. A timed `st.fragment` cannot do this: if its request reaches a busy server just as
// a page run ends, Streamlit drops what that run has not yet sent, the timer included.
(() => {
  if (window.evalcoreFollows) return;
  window.evalcoreFollows = true;
  const POLL_MS = 150;
  const ANSWER_MS = 1000;
  const MARK = "[class*=st-key-version-]";
  const all = (selector) => [...document.querySelectorAll(selector)];

  // A redraw cancels the run before it, so a click or a redraw first gets time to be answered.
  let acted = -Infinity;
  let pressed = { at: -Infinity };
  for (const kind of ["pointerdown", "pointerup", "pointermove", "keydown", "popstate"]) {
    addEventListener(kind, noteAction, true);
  }

  function noteAction({ type, buttons }) {
    if (type !== "pointermove" || buttons) acted = performance.now();
  }

  /** The button's container, unless a run is under way or about to be. */
  function idle() {
    const shown = document.querySelector(MARK);
    const asked = Math.max(acted, shown?.className === pressed.version ? pressed.at : -Infinity);
    return performance.now() - asked > ANSWER_MS && !document.querySelector("[data-test-script-state=running]") && shown;
  }

  /** Whether a redraw would undo something: a press, a menu, selected text, a zoom or a hidden series. */
  function inUse() {
    const zoomed = (axis) => !axis.autorange && `${axis.range}` !== `${[axis._rangeInitial0, axis._rangeInitial1]}`;
    const changed = ({ _fullLayout: { xaxis, yaxis } = {}, data }) =>
      xaxis && (zoomed(xaxis) || zoomed(yaxis) || data.some((trace) => trace.visible === "legendonly"));
    const selected = !getSelection().isCollapsed && getSelection().anchorNode.parentElement?.closest(".ec");
    const held = all("[role=combobox][aria-expanded=true], [data-testid=stMain]:active, .dragcover").length;
    return held || selected || all(".js-plotly-plot").some(changed);
  }

  // A table that is drawn anew gets the old one's place, unless the reader has gone on to something else.
  let places = { address: "" };
  new MutationObserver(() => {
    if (places.address !== location.href) return;
    for (const [i, table] of all(".ec-scroll").entries()) {
      if (places.settled.has(table)) continue;
      places.settled.add(table);
      table.scrollLeft = places.lefts[i] ?? 0;
    }
  }).observe(document.body, { childList: true, subtree: true });

  function redraw() {
    const shown = document.querySelector(MARK);
    pressed = { at: performance.now(), version: shown?.className };
    const tables = all(".ec-scroll");
    places = { address: location.href, lefts: tables.map((table) => table.scrollLeft), settled: new WeakSet(tables) };
    offer.hidden = true;
    shown?.querySelector("button").click();
  }

  const offer = Object.assign(document.createElement("button"), {
    className: "ec-offer",
    textContent: "Show newer results",
    hidden: true,
    onclick: redraw,
  });
  document.body.append(offer);

  async function check() {
    if (!document.querySelector(MARK)) return (offer.hidden = true);
    if (!idle()) return;
    const latest = await (await fetch("results-version", { cache: "no-store" })).text();
    const shown = idle();
    if (!shown) return;
    offer.hidden = shown.classList.contains(`st-key-version-${latest}`);
    if (!offer.hidden && !inUse()) redraw();
  }

  // While the server is away, Streamlit says so.
  const poll = () => check().catch(() => {}).then(() => setTimeout(poll, POLL_MS));
  poll();
})();
