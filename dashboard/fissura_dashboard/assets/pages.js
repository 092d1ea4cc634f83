// Streamlit may run this again, and the listeners must be added only once.
if (!window.fissura) {
  window.fissura = true;
  const parts = () => new URLSearchParams(location.search);
  const view = () => ["page", "structure", "crack", "file"].map((n) => parts().get(n)).join();

  // A plain link would load Streamlit again. On this event it only runs the page.
  const go = (href) => {
    const before = view();
    history.pushState(null, "", href);
    dispatchEvent(new PopStateEvent("popstate"));
    if (view() !== before) document.querySelector(".stMain").scrollTo(0, 0);
  };

  document.addEventListener("click", (event) => {
    const link = event.target.closest('a[href^="?"]');
    if (link && !(event.ctrlKey || event.metaKey || event.shiftKey)) {
      event.preventDefault();
      go(link.getAttribute("href"));
    }
    const copy = event.target.closest("button.copy");
    if (copy) {
      navigator.clipboard.writeText(location.href).then(() => {
        copy.textContent = "Copied";
        setTimeout(() => (copy.textContent = "Copy link"), 2000);
      });
    }
    if (event.target.closest(".st-key-sign-in")) sessionStorage.wanted = location.search;
  });

  // Signing in ends on the first page, and someone who was sent a link wants that one.
  const wanted = sessionStorage.wanted;
  sessionStorage.removeItem("wanted");
  if (wanted && !location.search) go(wanted);

  // Streamlit reports a chart's selection while it is still being drawn, so its end is taken here.
  let drag = null;
  document.addEventListener("pointerdown", (event) => {
    const frame = event.target.closest(".stVegaLiteChart")?.querySelector(".role-frame .background");
    drag = frame && { box: frame.getBoundingClientRect(), x: event.clientX };
  }, true);
  document.addEventListener("pointerup", (event) => {
    if (drag && Math.abs(event.clientX - drag.x) > 8) {
      const { start, end } = document.querySelector("[data-start]").dataset;
      const [from, to] = [drag.x, event.clientX]
        .map((x) => Math.min(Math.max((x - drag.box.left) / drag.box.width, 0), 1))
        .map((share) => new Date(1000 * (+start + share * (end - start))))
        .map((time) => time.toISOString().slice(0, 19))
        .sort();
      const zoomed = parts();
      zoomed.delete("last");
      zoomed.set("from", from);
      zoomed.set("to", to);
      go(`?${zoomed}`);
    }
    drag = null;
  }, true);
}
