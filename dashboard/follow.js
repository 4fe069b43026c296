// Redraw the page when the server has newer results than it shows, by pressing a hidden button whose key
// names the version drawn. A timed `st.fragment` cannot do this: if its request reaches a busy server just as
// a page run ends, Streamlit drops what that run has not yet sent, the timer included.
(() => {
  if (window.evalcoreFollows) return;
  window.evalcoreFollows = true;
  const POLL_MS = 150;
  const ANSWER_MS = 1000;

  // A redraw cancels the run before it, so a click or a redraw first gets time to be answered.
  let asked = -Infinity;
  for (const kind of ["pointerdown", "click", "keydown", "popstate"]) {
    addEventListener(kind, () => (asked = performance.now()), true);
  }

  function busy() {
    const inUse = "[data-test-script-state=running], [role=combobox][aria-expanded=true]";
    return performance.now() - asked < ANSWER_MS || document.querySelector(inUse);
  }

  async function check() {
    const shown = () => document.querySelector("[class*=st-key-version-]");
    if (!shown() || busy()) return;
    const latest = await (await fetch("results-version", { cache: "no-store" })).text();
    if (!shown() || busy() || shown().classList.contains(`st-key-version-${latest}`)) return;
    dispatchEvent(new Event("evalcore:redraw"));
    shown().querySelector("button").click();
  }

  // While the server is away, Streamlit says so.
  const poll = () => check().catch(() => {}).then(() => setTimeout(poll, POLL_MS));
  poll();
})();
