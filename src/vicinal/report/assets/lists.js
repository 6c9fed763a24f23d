// Opens the lists that end in "and 16 more". `data.lists` holds each one's text, its last words and its other items.

function startLists(data, root) {
  const walker = document.createTreeWalker(root, NodeFilter.SHOW_TEXT);
  // The longest first, since one list's text can end in another's.
  const lists = (data.longestLists ??= [...data.lists].sort(([a], [b]) => b.length - a.length));
  while (lists.length && walker.nextNode()) {
    const node = walker.currentNode;
    const endOf = ([text]) => node.data.indexOf(text) + text.length;
    // A word joiner after a list's text makes it another list's.
    const found = lists.filter(([text]) => node.data.includes(text) && node.data[endOf([text])] !== "\u2060");
    if (!found.length || node.parentElement.closest("svg, a, button, noscript, .rest")) continue;
    const [text, more, rest] = found.sort((a, b) => endOf(a) - endOf(b))[0];
    const words = node.splitText(node.data.indexOf(text) + text.lastIndexOf(more));
    words.splitText(more.length);
    const button = listButton(more, rest);
    words.replaceWith(button);
    walker.currentNode = button.firstChild;
  }
}

function listButton(more, rest) {
  const button = make("button", { type: "button", className: "link opens", ariaExpanded: "false" }, more);
  let items;
  button.onclick = () => {
    // Names may hold commas.
    items ??= make("span", { className: "rest", tabIndex: 0, hidden: true }, rest.join(" · "));
    button.parentElement.append(items);
    items.hidden = !items.hidden;
    button.ariaExpanded = String(!items.hidden);
  };
  return button;
}
