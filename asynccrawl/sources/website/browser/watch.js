// Runs in every page before the page's own scripts. It tells when they have finished, and what they made.
(() => {
  const LONGEST_TIMER = 2500, DEEPEST_TIMER = 3, LONGEST_INITIAL = 2, MOST_MEASURED = 2000;
  const PHRASES = new Set(["span", "a", "b", "strong", "i", "em", "small", "time"]);
  const { setTimeout, clearTimeout, getComputedStyle } = window;
  const timers = new Set(), opened = [];
  let depth = 0, changed = performance.now();

  // A short timer may be what brings the content. One that keeps setting itself again is a clock or a carousel.
  window.setTimeout = (callback, delay, ...values) => {
    if (typeof callback !== "function") return setTimeout(callback, delay, ...values);
    const own = depth + 1;
    const id = setTimeout(() => {
      timers.delete(id);
      depth = own;
      try { callback.apply(window, values); } finally { depth = 0; }
    }, delay);
    if (own <= DEEPEST_TIMER && !(delay > LONGEST_TIMER)) timers.add(id);
    return id;
  };
  window.clearTimeout = window.clearInterval = (id) => { timers.delete(id); clearTimeout(id); };
  window.open = (url) => { if (url) opened.push(String(url)); return null; };

  const observer = new MutationObserver(() => { changed = performance.now(); });
  const observe = (root) => observer.observe(root, { childList: true, characterData: true, subtree: true });
  const { attachShadow } = Element.prototype;
  Element.prototype.attachShadow = function (options) {
    const root = attachShadow.call(this, options);
    observe(root);
    return root;
  };
  observe(document);

  const shownChildren = (node) =>
    node.shadowRoot?.childNodes ??
    (node instanceof HTMLSlotElement && node.assignedNodes().length ? node.assignedNodes() : node.childNodes);

  const isCode = (node) =>
    ["style", "noscript", "template"].includes(node.localName) ||
    (node.localName === "script" && !node.type.includes("ld+json"));

  const textOf = (node) =>
    node.nodeType === Node.TEXT_NODE ? node.data
    : isCode(node) || node.localName === "script" ? ""
    : Array.from(shownChildren(node), textOf).join("\n");

  let inert, copies, frozen, measured;

  // The parts of a price or of an animated word are boxes too, but their texts touch. Measuring can be slow.
  function standsApart(element, style) {
    const beside = [neighbour(element, "previousSibling"), neighbour(element, "nextSibling")].filter(Boolean);
    const isInitial = style.float !== "none" && element.textContent.trim().length <= LONGEST_INITIAL;
    if (!beside.length || isInitial || !element.checkVisibility({ contentVisibilityAuto: true })) return false;
    if (++measured > MOST_MEASURED) return false;
    const own = extentOf(element), least = parseFloat(style.fontSize) / 5;
    return !beside.map(extentOf).some(({ left, right, top, bottom }) =>
      top < own.bottom && own.top < bottom && Math.min(Math.abs(own.left - right), Math.abs(left - own.right)) < least);
  }

  function neighbour(node, way) {
    do node = node[way]; while (node && node.nodeType !== Node.ELEMENT_NODE && !(node instanceof Text && node.data.trim()));
    return node;
  }

  function extentOf(node) {
    const range = new Range();
    range.selectNodeContents(node);
    return range.getBoundingClientRect();
  }

  // Extraction reads no style sheets, so what they do to the meaning of text goes into each element's own style.
  function inlineStyles(element, copy) {
    if (!(element instanceof HTMLElement) || !element.firstChild || element.closest("pre, code")) return;
    const style = getComputedStyle(element);
    const hasOwnLines = [...element.childNodes].some((each) => each.data?.trim().includes("\n"));
    const isBox = PHRASES.has(element.localName) && /^(block|flex|grid|list-item|table.*)$/.test(style.display);
    const styles = [
      isBox && standsApart(element, style) && "display:block",
      hasOwnLines && /^(pre|break-spaces)/.test(style.whiteSpace) && "white-space:pre-line",
      style.textDecorationLine === "line-through" && "text-decoration:line-through",
    ].filter(Boolean);
    if (styles.length) copy.setAttribute("style", [...styles, element.getAttribute("style") ?? ""].join(";"));
  }

  // The tree as it is shown, with open shadow roots in their hosts' place, in a document where nothing runs or loads.
  function flatten(node) {
    const copy = inert.importNode(node, false);
    if (node.nodeType === Node.ELEMENT_NODE) {
      copies.set(node, copy);
      inlineStyles(node, copy);
    }
    for (const child of shownChildren(node)) {
      if (child.nodeType === Node.TEXT_NODE || (child.nodeType === Node.ELEMENT_NODE && !isCode(child))) {
        copy.appendChild(flatten(child));
      }
    }
    return copy;
  }

  Object.defineProperty(window, "__asynccrawl", { value: {
    // Resolves after `quiet` ms without a change, a timer or a script at work, or after `patience` ms at the latest.
    rest: (quiet, patience) => new Promise((resolve) => {
      const started = performance.now();
      let checked = started;
      (function check() {
        const now = performance.now();
        // A late check means that a script was running, and what it set going has had no time to show.
        if (timers.size || document.readyState !== "complete" || now - checked > quiet / 2) changed = now;
        checked = now;
        if (now - Math.max(changed, started) < quiet && now - started < patience) setTimeout(check, 20);
        else resolve();
      })();
    }),

    // The text of the main area, if that is short enough to be a placeholder.
    scantText() {
      const area = document.querySelector("main, [role=main]") ?? document.body;
      const text = area ? textOf(area).replace(/\s*\n\s*/g, "\n").trim() : "";
      return text.length < 300 ? text : null;
    },

    // What is read is a copy of the page, so that exploring can only add to it. Returns the page's address.
    freeze() {
      inert = document.implementation.createHTMLDocument("");
      copies = new WeakMap();
      measured = 0;
      frozen = flatten(document.documentElement);
      return location.href;
    },
    flatten,
    textOf,
    copyOf: (element) => copies.get(element),

    snapshot(limit, links) {
      const root = frozen;
      // Docsify writes the anchor #part of the route #/a as #/a?id=part.
      for (const link of window.$docsify ? root.querySelectorAll('a[href*="?id="]') : []) {
        link.setAttribute("href", link.getAttribute("href").replace(/\?id=[^&]*$/, ""));
      }
      for (const url of [...opened, ...links]) root.appendChild(inert.createElement("a")).setAttribute("href", url);
      const html = "<!doctype html>" + root.outerHTML;
      return html.length > limit ? null : html.toWellFormed();
    },
  } });
})();
