// The page's address: #place=21004&indicator=income&layer=clusters&period=2019. It holds names, never positions,
// so that a link still holds in a later release. A fragment without "=" is a section's anchor.

function addressOf(names) {
  return `#${new URLSearchParams(Object.entries(names).filter(([, name]) => name))}`;
}

// Gives the links to places and indicators under `root` their addresses. `indicator` is for those that name none.
function addressLinks(data, root, indicator) {
  for (const link of root.querySelectorAll("a[data-place], a[data-indicator]")) {
    link.href = addressOf({ place: link.dataset.place, indicator: data.indicators[link.dataset.indicator ?? indicator]?.name });
  }
}

// An entry of the history also keeps the map's position, and the view while the address names a section.
class Trail {
  constructor(explorer) {
    this.explorer = explorer;
    window.addEventListener("popstate", () => this.follow());
  }

  follow() {
    const { explorer } = this;
    const { state } = history;
    if (state) explorer.restore(new URLSearchParams(state.address.slice(1)), state.position);
    else if (!location.hash.includes("=")) byId(location.hash.slice(1))?.scrollIntoView();
    else if (explorer.restore(new URLSearchParams(location.hash.slice(1)))) explorer.reveal();
    history.replaceState(this.state, "");
  }

  get state() {
    return { address: addressOf(this.explorer.names), position: this.explorer.map.position };
  }

  add() {
    const { state } = this;
    if (state.address !== location.hash) history.pushState(state, "", state.address);
  }

  keepPosition() {
    const { state } = this;
    if (state.address === history.state?.address) history.replaceState(state, "");
  }
}
