// What the browser tests ask a page. Each function measures what the browser has laid out.
const all = (s, root = document) => [...root.querySelectorAll(s)];
const texts = s => all(s).map(e => e.textContent).join(" / ");
const box = e => e.getBoundingClientRect();
const middle = e => box(e).left + box(e).width / 2;
const shown = e => e.checkVisibility() && getComputedStyle(e).display != "none";
const few = problems => [...new Set(problems)].slice(0, 5).join("; ");

// valueAt turns a place into a value by the labels of an axis, as a person would.
const valueAt = (axis, x) => {
  const ticks = all("text", axis).filter(shown), a = ticks[0], b = ticks.at(-1), value = tick => parseFloat(tick.textContent);
  return value(a) + (x - middle(a)) * (value(b) - value(a)) / (middle(b) - middle(a));
};
const axisOf = e => e.closest(".plot, .lanes, .typical, .verdicts, .ranking, .trade-off").querySelector(".ticks");
const read = (e, x) => Math.round(valueAt(axisOf(e), x)) + 0;
const places = s => all(s).map(e => read(e, middle(e))).join(" ");
const spans = s => all(s).map(e => read(e, box(e).left) + ".." + read(e, box(e).right)).join(" ");

// points reads dots by both axes of their plot.
const points = s => all(s).map(e => {
  const ticks = all("text", e.closest("svg")), a = ticks[0], b = ticks.at(-1), value = tick => parseFloat(tick.textContent), y = e => box(e).top + box(e).height / 2;
  return read(e, middle(e)) + "," + Math.round(value(a) + (y(e) - y(a)) * (value(b) - value(a)) / (y(b) - y(a)));
}).join(" ");

// lines has a box for each line of text that a reader can see, with the box that would cut it off.
const lines = () => {
  const found = [], range = document.createRange(), walker = document.createTreeWalker(document.body, NodeFilter.SHOW_TEXT);
  const cutter = e => !e || getComputedStyle(e).overflowX != "visible" ? e : cutter(e.parentElement);
  while (walker.nextNode()) {
    const node = walker.currentNode, e = node.parentElement, text = node.data.trim();
    if (!text || !shown(e)) continue;
    range.selectNodeContents(node);
    const limit = cutter(e) ?? e.closest("section, .verdicts, body"), frame = box(limit);
    for (const rect of range.getClientRects()) {
      if (rect.width > 0 && rect.top < frame.bottom - 1) found.push({e, text: text.slice(0, 40), rect, frame, scrolls: getComputedStyle(limit).overflowY == "auto"});
    }
  }
  return found;
};

const collisions = (text = lines()) => {
  const sorted = text.filter(l => l.rect.bottom <= l.frame.bottom).sort((a, b) => a.rect.top - b.rect.top), problems = [];
  sorted.forEach((a, i) => {
    for (let j = i + 1; j < sorted.length && sorted[j].rect.top < a.rect.bottom - 2; j++) {
      const b = sorted[j], gap = Math.max(a.rect.left - b.rect.right, b.rect.left - a.rect.right);
      // The words of a sentence touch. Ticks must stand apart.
      if (gap < (a.e.closest(".ticks") ? 3 : -1)) problems.push(`${a.text} | ${b.text}`);
    }
  });
  return few(problems);
};

// A space may hang over the end of a line.
const clipped = (text = lines()) => few(text.filter(({e, rect, frame, scrolls}) =>
  rect.left < frame.left - 1 || rect.right > frame.right + (getComputedStyle(e).whiteSpace == "pre-wrap" ? 8 : 1) ||
  !scrolls && rect.bottom > frame.bottom + 1).map(l => l.text));

const scrollsSideways = () => document.documentElement.scrollWidth > document.documentElement.clientWidth;

// blend paints colours over each other, in whatever notation they are, and returns the luminance that WCAG defines.
const canvas = new OffscreenCanvas(1, 1).getContext("2d", {willReadFrequently: true}), blended = new Map();
const blend = colours => {
  const key = colours.join();
  if (!blended.has(key)) {
    for (const colour of ["white", ...colours]) {
      canvas.fillStyle = colour;
      canvas.fillRect(0, 0, 1, 1);
    }
    const [r, g, b] = [...canvas.getImageData(0, 0, 1, 1).data].map(c => (c /= 255) <= .04045 ? c / 12.92 : ((c + .055) / 1.055) ** 2.4);
    blended.set(key, .2126 * r + .7152 * g + .0722 * b);
  }
  return blended.get(key);
};
// A label in a lane lies on the bar before it.
const behind = e => !e ? [] : [...behind(e.parentElement),
  e.tagName == "foreignObject" ? getComputedStyle(e.previousElementSibling).fill : getComputedStyle(e).backgroundColor];
const contrast = (e, colour) => {
  const back = behind(e), a = blend(back) + .05, b = blend([...back, colour]) + .05;
  return Math.max(a / b, b / a);
};
const isDark = () => blend(behind(document.body)) < .2;

// WCAG asks for 4.5 of text, and for 3 of a shape.
const faint = (text = lines()) => few([
  ...[...new Set(text.map(l => l.e))].filter(e => contrast(e, getComputedStyle(e)[e instanceof SVGElement ? "fill" : "color"]) < 4.5).map(e => e.textContent.slice(0, 40)),
  ...all(".stage").filter(e => contrast(e, getComputedStyle(e).getPropertyValue("--paint")) < 3).map(e => e.dataset.stage),
]);

// offScale names the charts of a cell that put a time at another place than its plot of outage does, or in another unit.
const offScale = () => few(all(".cell").flatMap(cell => {
  const marks = axis => all("text", axis).filter(shown).map(e => e.textContent + "@" + Math.round(middle(e))).join();
  const plot = cell.querySelector(".plot[data-metric=outage]"), clocks = all(".lanes .ticks", cell);
  const axes = all(".ticks", cell).filter(e => !clocks.includes(e) && /\ds/.test(e.textContent));
  const dotOf = run => plot.querySelector(`a[href="#${run.querySelector(".timeline").id}"] circle:not(.never)`);
  const endOf = run => all("summary .stage", run).map(e => box(e).right).at(-1) ?? box(plot.querySelector(".dots")).left;
  return [
    ...axes.filter(e => marks(e) != marks(plot.querySelector(".ticks"))).map(e => "the axis " + marks(e)),
    ...clocks.filter(e => marks(e) != marks(clocks[0])).map(e => "the timeline " + marks(e)),
    ...all(".run", cell).filter(run => dotOf(run) && Math.abs(endOf(run) - middle(dotOf(run))) > 2).map(run => "the bar of " + run.querySelector(".timeline").id),
    ...all(".length, .values > span, .ticks, .medians", cell).filter(e => /^(?!latency).*\dms/.test(e.textContent) && !e.closest("[data-metric*=latency]")).map(e => e.textContent),
  ];
}));

// shape is what tells a stage from another for a reader who sees no colours.
const shape = s => {
  const style = getComputedStyle(document.querySelector(s), "::after");
  return [Math.round(parseFloat(style.height)) + "px", style.backgroundImage.match(/^[a-z-]+/)[0], style.borderTopStyle].join(" ");
};

// styled answers a question while a page has more rules, to show that a measurement can fail.
const styled = (rules, question) => {
  const style = document.head.appendChild(Object.assign(document.createElement("style"), {textContent: rules}));
  const answer = question();
  style.remove();
  return Boolean(answer);
};
