// Redraw the page when the server has newer results than it shows, by pressing a hidden button whose key
// names the version drawn. A timed `st.fragment` cannot do this: if its request reaches a busy server just as
// a page run ends, Streamlit drops what that run has not yet sent, the timer included.
(() => {
  if (window.evalcoreFollows) return;
  window.evalcoreFollows = true;
  const POLL_MS = 150;
  const ANSWER_MS = 1000;
  const MARK = "[class*=st-key-version-]";
  const IN_USE = "[data-test-script-state=running], [role=combobox][aria-expanded=true]";

  // A redraw cancels the run before it, so a click or a redraw first gets time to be answered.
  let acted = -Infinity;
  let pressed = { at: -Infinity };
  for (const kind of ["pointerdown", "click", "keydown", "popstate"]) {
    addEventListener(kind, ({ target }) => target.closest?.(MARK) || (acted = performance.now()), true);
  }

  /** The button's container, if the page may be redrawn now. */
  function ready() {
    const shown = document.querySelector(MARK);
    const asked = Math.max(acted, shown?.className === pressed.version ? pressed.at : -Infinity);
    return performance.now() - asked > ANSWER_MS && !document.querySelector(IN_USE) && shown;
  }

  async function check() {
    if (!ready()) return;
    const latest = await (await fetch("results-version", { cache: "no-store" })).text();
    const shown = ready();
    if (!shown || shown.classList.contains(`st-key-version-${latest}`)) return;
    pressed = { at: performance.now(), version: shown.className };
    dispatchEvent(new Event("evalcore:redraw"));
    shown.querySelector("button").click();
  }

  // While the server is away, Streamlit says so.
  const poll = () => check().catch(() => {}).then(() => setTimeout(poll, POLL_MS));
  poll();
})();
