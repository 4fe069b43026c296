// Links stay real links, so that they can be copied or opened in a new tab. A plain click follows one
// in place, which Streamlit treats like the browser's Forward button.
(() => {
  if (window.evalcoreLinks) return;
  window.evalcoreLinks = true;
  const SCOPE = __SCOPE__;

  // "?a=b" changes parameters of the present address; "screen?a=b" keeps only the sidebar's.
  function resolve(address) {
    const target = new URL(address, location.href);
    const given = new Set(target.searchParams.keys());
    for (const [key, value] of new URLSearchParams(location.search)) {
      if (!given.has(key) && (address.startsWith("?") || SCOPE.includes(key))) target.searchParams.append(key, value);
    }
    target.search = new URLSearchParams([...target.searchParams].filter(([, value]) => value));
    return target.href;
  }

  // One action makes one step for the Back button, however often Streamlit then rewrites the address.
  let acted = false;
  const push = history.pushState.bind(history);
  history.pushState = (...entry) => {
    if (acted) push(...entry);
    else history.replaceState(...entry);
    acted = false;
  };
  for (const kind of ["pointerdown", "keydown"]) document.addEventListener(kind, () => (acted = true), true);
  addEventListener("popstate", () => (acted = false));

  function follow(address) {
    if (address.startsWith("#")) return document.querySelector(address)?.scrollIntoView({ block: "center" });
    acted = true;
    history.pushState({}, "", resolve(address));
    dispatchEvent(new PopStateEvent("popstate", { state: {} }));
    if (!address.startsWith("?")) document.querySelector("[data-testid=stMain]")?.scrollTo(0, 0);
  }

  function prepare({ target }) {
    const link = target.closest?.("a.ec-link");
    if (link) link.href = resolve((link.dataset.address ??= link.getAttribute("href")));
    const chart = target.closest?.(".js-plotly-plot");
    if (chart?.on && !chart._ev.listeners("plotly_click").includes(openPoint)) chart.on("plotly_click", openPoint);
    return link;
  }

  function openPoint({ points }) {
    if (typeof points[0]?.customdata === "string") follow(points[0].customdata);
  }

  document.addEventListener("pointerover", prepare);
  document.addEventListener("focusin", prepare);
  const plain = (event) => !(event.button || event.ctrlKey || event.metaKey || event.shiftKey || event.altKey);
  document.addEventListener("click", (event) => {
    const link = prepare(event);
    if (!link || !plain(event)) return;
    event.preventDefault();
    follow(link.dataset.address);
  });

  // If a live update replaces a link between press and release, the browser sees no click on it.
  let pressed;
  document.addEventListener("pointerdown", (event) => (pressed = plain(event) && prepare(event)));
  document.addEventListener("pointerup", () => pressed && !pressed.isConnected && follow(pressed.dataset.address));
})();
