// Brings out what a page shows only to a reader who scrolls, unfolds or opens tabs, and adds that to its frozen copy.
(() => {
  const MOST_SCREENS = 100, MOST_GROWTHS = 10, MOST_TABS = 30, MOST_FOLDS = 500, FOLD_LEVELS = 4, DEEPEST = 3;
  const HEADINGS = "h2, h3, h4, h5, h6";
  // Some accordions call their titles tabs, but do not select them.
  const FOLDS = "button:not([role=tab]), [role=button], [role=tab][aria-expanded]:not([aria-selected])";
  const TABS = `[role=tab]:not(${FOLDS})`;
  const page = window.__asynccrawl;
  const { requestAnimationFrame, setTimeout } = window;

  // Only a page that watches for scrolling can make anything of it, and the others are spared the time.
  let watches = false;
  const { addEventListener } = EventTarget.prototype, { observe } = IntersectionObserver.prototype;
  EventTarget.prototype.addEventListener = function (type) {
    watches ||= type === "scroll" || type === "scrollend";
    return addEventListener.apply(this, arguments);
  };
  IntersectionObserver.prototype.observe = function () {
    watches = true;
    return observe.apply(this, arguments);
  };

  const nextFrame = () => new Promise((resolve) => requestAnimationFrame(() => setTimeout(resolve)));
  const find = (root, selector) => [...root.querySelectorAll("*")].flatMap((each) => [
    ...(each.matches(selector) ? [each] : []),
    ...(each.shadowRoot ? find(each.shadowRoot, selector) : []),
  ]);
  const wordsOf = (node) => page.textOf(node).replace(/\s+/g, " ").trim();
  const linesOf = (node) => new Set(page.textOf(node).split("\n").map((line) => line.trim()));

  // The document or, in an app that fills the window, its largest pane.
  function scroller() {
    const overflows = (each) => each.scrollHeight > each.clientHeight + 50;
    if (document.scrollingElement && overflows(document.scrollingElement)) return document.scrollingElement;
    const area = (each) => each.clientWidth * each.clientHeight;
    return find(document, "*")
      .filter((each) => overflows(each) && /auto|scroll/.test(getComputedStyle(each).overflowY))
      .sort((one, other) => area(other) - area(one))[0];
  }

  async function* scroll() {
    const pane = scroller(), path = location.pathname;
    if (!pane || !(watches || window.onscroll || document.onscroll || pane.onscroll)) return;
    const screen = Math.min(pane.clientHeight, innerHeight);
    const move = async (top) => { pane.scrollTo({ top, behavior: "instant" }); await nextFrame(); };
    const before = [...linesOf(document.body)];
    const end = () => pane.scrollHeight - pane.clientHeight;
    for (let top = 0, screens = 0, growths = 0; growths < MOST_GROWTHS && top < end(); growths++) {
      for (const bottom = end(); top < bottom; ) {
        top = ++screens < MOST_SCREENS ? Math.min(top + screen, bottom) : bottom;
        await move(top);
      }
      yield;
      // A page that changes its address as it is scrolled has gone on to the next article.
      if (location.pathname !== path) return;
      // A list that keeps only the rows in view loses as much as it gains.
      const shown = linesOf(document.body);
      if (before.filter((line) => !shown.has(line)).join("").length <= before.join("").length / 5 + 100) page.freeze();
    }
  }

  // A tab that is a link is a page of its own, and one that would send a form is not only a tab.
  const isPlain = (tab) =>
    !tab.matches('[disabled], [aria-disabled="true"]') &&
    !(tab.form && tab.type === "submit") &&
    !tab.closest('a[href]:not([href^="#"], [href^="javascript:" i]), a[href^="#/"], a[href^="#!/"]') &&
    !tab.closest("footer, dialog, [role=dialog], [role=banner], [role=contentinfo]") &&
    tab.checkVisibility();

  const controlled = (tab) => tab.getRootNode().getElementById?.(tab.getAttribute("aria-controls") ?? "");

  function shownPanel(tab) {
    const own = controlled(tab), row = rowOf(tab);
    if (own) return own;
    const follows = (each) => row.compareDocumentPosition(each) & Node.DOCUMENT_POSITION_FOLLOWING;
    for (let around = row.parentNode, level = 0; around && level < 4; around = around.parentNode, level++) {
      const panel = find(around, "[role=tabpanel]").find((each) => follows(each) && each.checkVisibility());
      if (panel) return panel;
    }
    return row.nextElementSibling ?? row.parentElement?.nextElementSibling;
  }

  const rowOf = (tab) => tab.closest("[role=tablist]") ?? tab.parentElement ?? tab;

  function press(tab) {
    for (const type of ["pointerdown", "mousedown", "pointerup", "mouseup", "click"]) {
      const Kind = type.startsWith("pointer") ? PointerEvent : MouseEvent;
      tab.dispatchEvent(new Kind(type, { bubbles: true, cancelable: true, composed: true, pointerType: "mouse" }));
    }
  }

  const isFolded = (button) =>
    button.isConnected &&
    button.matches('[aria-expanded="false"]:not([role=combobox], [popovertarget], [id*=popover i])') &&
    button.matches(':not([aria-haspopup]), [aria-haspopup="false"]') &&
    !button.closest("nav, aside, [role=navigation], [role=toolbar], header:not(main *, article *, section *)") &&
    !(controlled(button) && wordsOf(controlled(button))) &&
    isPlain(button);

  let unfolded = 0;

  // All at once, to wait only once. An accordion that shows one section at a time is then gone through in turn.
  async function* unfold(roots, depth) {
    const found = roots.flatMap((root) => find(root, FOLDS)).filter(page.copyOf).filter(isFolded);
    const buttons = found.slice(0, MOST_FOLDS - unfolded);
    unfolded += buttons.length;
    if (!buttons.length || !(yield* openSections(buttons, depth))) return;
    for (const button of buttons.filter(isFolded)) yield* openSections([button], depth);
  }

  // Returns whether anything has opened. A button may pass for a fold and be none, so it must not change anything.
  async function* openSections(buttons, depth) {
    const opened = [];
    yield "read";
    for (const button of buttons) {
      if (!isFolded(button)) continue;  // a section may have two buttons
      opened.push(button);
      await press(button);  // the app redraws meanwhile
    }
    yield;
    yield "write";
    const searched = new Set();  // many buttons share their ancestors
    const added = opened.flatMap((button) => keepSection(button, searched));
    yield* reveal(added, depth + 1);
    return added.length > 0;
  }

  // Returns the elements that a button has brought into the page.
  function keepSection(button, searched) {
    if (!button.isConnected || button.getAttribute("aria-expanded") !== "true") return [];
    let section = button, added = [];
    for (let level = 0; level < FOLD_LEVELS && !added.length; level++) {
      section = section.parentElement ?? section.getRootNode().host;
      if (!section || section === document.body) return [];
      added = copyAdditions(section, searched);
    }
    // Without a heading of its own, the next button would read as part of this section's last heading.
    const first = added.map((each) => each.querySelector(HEADINGS)).find(Boolean), title = page.copyOf(button);
    if (first && wordsOf(button) && !title.closest(HEADINGS) && !title.querySelector(HEADINGS)) {
      const heading = title.ownerDocument.createElement(`h${first.localName[1] - 1}`);
      heading.append(button.innerText);
      title.replaceChildren(heading);
    }
    return added;
  }

  // Copies the elements that are new or newly filled, and returns them. One that floats over the page is a pop-up.
  function copyAdditions(parent, searched) {
    if (searched.has(parent)) return [];
    searched.add(parent);
    let last;
    return [...parent.children].flatMap((child) => {
      const old = page.copyOf(child), before = last;
      last = old ?? last;
      if (!wordsOf(child) || child.matches(FOLDS)) return [];
      if (old && (wordsOf(old) || old.querySelector(FOLDS))) return copyAdditions(child, searched);
      if (/absolute|fixed/.test(getComputedStyle(child).position)) return [];
      last = page.flatten(child);
      if (old) old.replaceWith(last);
      else if (before) before.after(last);
      else page.copyOf(parent).prepend(last);
      return [child];
    });
  }

  let pressed = 0, named = 0;
  const tried = new WeakSet();

  // Last row first, since a row within a panel goes when that panel does.
  async function* openTabs(roots, depth) {
    const found = roots.flatMap((root) => find(root, TABS)).filter((tab) => page.copyOf(tab) && !tried.has(tab));
    for (const tab of found) tried.add(tab);
    const rows = Map.groupBy(found, rowOf);
    const plans = [...rows.values()].reverse().map((tabs) => {
      const open = tabs.find((tab) => tab.getAttribute("aria-selected") === "true") ?? tabs[0];
      const isFilled = (tab) =>
        controlled(tab) && wordsOf(controlled(tab)).replace(/^loading\W*$/i, "") &&
        tabs.every((other) => other === tab || controlled(other) !== controlled(tab));
      return tabs.map((tab) => ({
        tab,
        title: page.copyOf(tab),
        label: wordsOf(tab),
        panel: page.copyOf(tab === open || isFilled(tab) ? shownPanel(tab) : null),
        isClosed: tab !== open && !isFilled(tab) && isPlain(tab),
      }));
    });
    for (const row of plans) yield* openRow(row, depth);
  }

  async function* openRow(row, depth) {
    const anchor = row.find((each) => each.panel)?.panel;
    if (!anchor?.parentNode) return;
    for (const entry of row.filter((each) => each.isClosed)) {
      // An app may have drawn the whole row anew.
      const current = () =>
        entry.tab.isConnected ? entry.tab : find(document, "[role=tab]").find((each) => wordsOf(each) === entry.label);
      if (pressed >= MOST_TABS || !current() || !isPlain(current())) continue;
      pressed++;
      press(current());
      yield;
      const panel = current() && shownPanel(current()), words = panel && wordsOf(panel);
      if (!words || row.some((each) => each.panel && wordsOf(each.panel) === words)) continue;
      const vacant = page.copyOf(panel);
      if (vacant && !row.some((each) => each.panel === vacant)) vacant.remove();
      entry.panel = page.flatten(panel);
      arrange(row, anchor);
      yield* reveal([panel], depth + 1);
    }
  }

  // As a server would have written them: each tab with a panel of its own, in the order of the tabs.
  function arrange(row, anchor) {
    const place = new Text(), filled = row.filter((each) => each.panel);
    anchor.before(place);
    for (const { title, panel } of filled) {
      const id = `asynccrawl-${++named}`;
      for (const name of ["aria-labelledby", "aria-hidden", "hidden", "style"]) panel.removeAttribute(name);
      panel.setAttribute("role", "tabpanel");
      panel.id = id;
      title.setAttribute("aria-controls", id);
    }
    place.replaceWith(...filled.map((each) => each.panel));
  }

  // Sections first, since those of a panel go when its tab is left.
  async function* reveal(roots, depth) {
    if (depth < DEEPEST) yield* unfold(roots, depth);
    yield* openTabs(roots, depth);
  }

  const steps = (async function* () {
    yield* scroll();
    yield* reveal([document], 0);
  })();

  // Takes the next step, and says what must follow: time to "settle", or leave to only "read" or to "write" again.
  page.explore = () => steps.next().then(({ done, value }) => (done ? null : value ?? "settle"), () => null);
})();
