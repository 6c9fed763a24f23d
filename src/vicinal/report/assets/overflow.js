// Above a table that is wider than the screen, names the columns that lie out of sight.

function startOverflow(text) {
  const cues = new WeakMap();
  const sizes = new ResizeObserver((entries) => entries.forEach(({ target }) => tell(target.closest(".scroll"))));

  function tell(scroll) {
    const { left, right } = scroll.getBoundingClientRect();
    const headers = [...scroll.querySelectorAll("thead th")].map((header) => [header.textContent, header.getBoundingClientRect()]);
    const titles = (isOut) => headers.filter(([title, box]) => title && box.width && isOut(box)).map(([title]) => title).join(", ");
    const [before, after] = [titles((box) => box.left < left - 1), titles((box) => box.right > right + 1)];
    const cue = cues.get(scroll);
    cue.hidden = scroll.scrollWidth <= scroll.clientWidth + 1;
    cue.textContent = `${after ? "→" : "←"} ${text.scroll_for.replace("{columns}", () => after || before)}`;
    // The keyboard can then scroll it too.
    if (cue.hidden) scroll.removeAttribute("tabindex");
    else scroll.tabIndex = 0;
  }

  function watch() {
    for (const scroll of document.querySelectorAll(".scroll")) {
      if (cues.has(scroll)) continue;
      cues.set(scroll, make("p", { className: "beyond", hidden: true, ariaHidden: "true" }));
      scroll.before(cues.get(scroll));
      scroll.addEventListener("scroll", () => tell(scroll), { passive: true });
      for (const part of [scroll, ...scroll.children]) sizes.observe(part);
    }
  }

  new MutationObserver(watch).observe(document.querySelector("main"), { childList: true, subtree: true });
  watch();
}
