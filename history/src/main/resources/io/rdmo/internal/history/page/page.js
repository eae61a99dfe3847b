// Draws the page from its data. Whatever came from a user reaches the document only as text.
"use strict";

/**
 * @typedef {{name: string, requests: number, refusals: number, columns: number[][]}} Lane
 *   Each column is its index, then its requests that ran, pending requests, fences, flushes and refusals.
 * @typedef {{kind: string, time: number, lane: number, detail: string}} Remark Its lane is -1 for the whole target.
 * @typedef {{lane: number, request: string, time: number, writer: string, status: string, what: string}} Recorded
 * @typedef {{index: number, lane: number, shared: boolean, writes: number, newest: [number, number, number][]}} Cell
 *   Each of the newest is the index of a request, and the offset and length that it wrote.
 * @typedef {{name: string, generation: number, size: number, cellBytes: number, cells: Cell[]}} RegionMap
 * @typedef {{target: string, expired: boolean, start: number, columnMillis: number, columns: number, lanes: Lane[],
 *   remarks: Remark[], moreRemarks: number, requests: Recorded[], refusals: number[], regions: RegionMap[],
 *   moreRegions: number}} Data
 */

const WIDTH = 1000;
const HEIGHT = 44;
const BARS = 22;

/** @type {Data} */
const data = JSON.parse(byId("data").textContent ?? "");

/** @param {string} id */
function byId(id) {
  return /** @type {HTMLElement} */ (document.getElementById(id));
}

/**
 * @param {string} tag
 * @param {string} className
 * @param {(Node | string)[]} children
 */
function element(tag, className, ...children) {
  const made = document.createElement(tag);
  made.className = className;
  made.append(...children);
  return made;
}

/**
 * @param {number} amount
 * @param {string} noun
 */
function count(amount, noun) {
  return `${amount.toLocaleString("en-US")} ${noun}${amount === 1 ? "" : "s"}`;
}

/** @param {number} millis */
function time(millis) {
  const date = new Date(millis);
  return Number.isNaN(date.getTime()) ? "at an impossible time" : date.toISOString();
}

/** @param {number} lane */
function colour(lane) {
  return `oklch(${lane % 2 ? 72 : 60}% 0.14 ${(250 + lane * 137.5) % 360})`;
}

/** @param {number} lane */
function swatch(lane) {
  const made = element("span", "swatch");
  made.style.backgroundColor = colour(lane);
  return made;
}

/** @param {number} millis */
function xAt(millis) {
  const column = Math.floor((millis - data.start) / data.columnMillis);
  return xOf(Math.min(data.columns - 1, Math.max(0, column)));
}

/**
 * The middle of a column.
 * @param {number} column
 */
function xOf(column) {
  return 6 + ((column + 0.5) * (WIDTH - 12)) / data.columns;
}

/**
 * @param {number} whose a lane, or -1 for the pauses of the whole target
 */
function pauses(whose) {
  const changes = data.remarks.filter((remark) => remark.lane === whose && /^(pause|resume)$/.test(remark.kind));
  let from = changes[0]?.kind === "resume" ? 0 : NaN;
  const spans = [];
  for (const change of changes) {
    if (change.kind === "resume" && from >= 0) {
      spans.push([from, Math.max(from + 2, xAt(change.time))]);
    }
    from = change.kind === "pause" ? xAt(change.time) : NaN;
  }
  return [...spans, ...(from >= 0 ? [[from, WIDTH]] : [])].map(
    ([left, right]) => `M${left} 0H${right}V${HEIGHT}H${left}z`,
  );
}

/**
 * @param {Lane} lane
 * @param {number} index
 */
function drawLane(lane, index) {
  const svg = document.createElementNS("http://www.w3.org/2000/svg", "svg");
  svg.setAttribute("viewBox", `0 0 ${WIDTH} ${HEIGHT}`);
  svg.setAttribute("preserveAspectRatio", "none");
  /** @type {(className: string, shapes: string[]) => SVGElement} */
  const draw = (className, shapes) => {
    const path = document.createElementNS("http://www.w3.org/2000/svg", "path");
    path.setAttribute("class", className);
    path.setAttribute("d", shapes.join(""));
    return shapes.length > 0 ? svg.appendChild(path) : path;
  };
  const tallest = Math.max(...lane.columns.map((column) => column[1] + column[2]));
  const width = Math.min(24, Math.max(2, (WIDTH - 12) / data.columns));
  /** @type {(x: number, requests: number) => string} */
  const bar = (x, requests) =>
    `M${x - width / 2} ${HEIGHT}v${-Math.max(3, (BARS * requests) / tallest)}h${width}V${HEIGHT}z`;
  /** @type {(field: number, shape: (x: number, column: number[]) => string) => string[]} */
  const marks = (field, shape) =>
    lane.columns.filter((column) => column[field] > 0).map((column) => shape(xOf(column[0]), column));

  draw("pause", [...pauses(-1), ...pauses(index)]);
  draw(
    "pending",
    marks(2, (x, column) => bar(x, column[1] + column[2])),
  ).style.fill = colour(index);
  draw(
    "ran",
    marks(1, (x, column) => bar(x, column[1])),
  ).style.fill = colour(index);
  for (const kind of ["restart", "halt", "gap"]) {
    const here = data.remarks.filter((remark) => remark.kind === kind && [-1, index].includes(remark.lane));
    draw(
      kind,
      here.map((remark) => `M${xAt(remark.time)} 0V${HEIGHT}`),
    );
  }
  draw(
    "fence",
    marks(3, (x) => `M${x} 8l4 7h-8z`),
  );
  draw(
    "flush",
    marks(4, (x) => `M${x} 18.5v0.01`),
  );
  draw(
    "refusal",
    marks(5, (x) => `M${x - 4} 1l8 7m0 -7l-8 7`),
  );

  const totals =
    count(lane.requests, "request") + (lane.refusals > 0 ? `, ${lane.refusals.toLocaleString("en-US")} refused` : "");
  const name = element("div", "name", swatch(index), lane.name, element("small", "", totals));
  name.title = `${lane.name}: ${totals}`;
  return element("div", "lane", name, svg);
}

/**
 * @param {Recorded} request
 * @param {string} outcome
 */
function entry(request, outcome) {
  return element(
    "div",
    request.status === "APPLIED" ? "entry" : "entry bad",
    swatch(request.lane),
    element("b", "", `${request.request} `),
    outcome,
    element("code", "", request.what),
    element("small", "", `${time(request.time)}, from ${request.writer}`),
  );
}

/**
 * @param {RegionMap} region
 * @param {Cell} cell
 */
function showCell(region, cell) {
  const offset = cell.index * region.cellBytes;
  const length = Math.min(region.cellBytes, region.size - offset);
  const shown = cell.newest.length < cell.writes ? `, of which the newest ${cell.newest.length} are here` : "";
  byId("detail").replaceChildren(
    element("h3", "", `${region.name}: offset ${offset}, length ${length}`),
    element("p", "", `${count(cell.writes, "write")}${shown}. To list them all:`),
    element(
      "code",
      "",
      `rdmo inspect --target ${data.target} --region ${region.name} --offset ${offset} --length ${length}`,
    ),
    ...cell.newest.map(([request, at, bytes]) => entry(data.requests[request], `wrote offset ${at}, length ${bytes}`)),
  );
}

/** @param {RegionMap} region */
function drawRegion(region) {
  const map = element("div", "map");
  const first = region.cells[0].index;
  for (const cell of region.cells) {
    while (first + map.childElementCount < cell.index) {
      map.append(element("span", ""));
    }
    const button = element("button", cell.shared ? "shared" : "");
    button.style.backgroundColor = colour(cell.lane);
    button.title = `offset ${cell.index * region.cellBytes}: last written by ${data.lanes[cell.lane].name}`;
    button.addEventListener("click", () => {
      document.querySelector(".chosen")?.classList.remove("chosen");
      button.classList.add("chosen");
      showCell(region, cell);
    });
    map.append(button);
  }
  const scale = `generation ${region.generation}, ${count(region.size, "byte")}; cells of ${count(region.cellBytes, "byte")} from offset ${first * region.cellBytes}`;
  return element("section", "", element("h3", "", `${region.name} `, element("small", "", scale)), map);
}

/**
 * @param {number} left
 * @param {string} noun
 */
function more(left, noun) {
  return left > 0
    ? [element("p", "key", `${count(left, noun)} left out: narrow the page with the filters of rdmo inspect.`)]
    : [];
}

function drawPage() {
  const requests = data.lanes.reduce((sum, lane) => sum + lane.requests, 0);
  const refusals = data.lanes.reduce((sum, lane) => sum + lane.refusals, 0);
  const end = data.start + data.columns * data.columnMillis;
  document.title = byId("title").textContent = `The history of ${data.target}`;
  byId("summary").textContent =
    `${count(requests, "request")}, of which ${refusals.toLocaleString("en-US")} refused.` +
    (data.expired ? " Older history has expired." : "");
  if (data.lanes.length > 0) {
    const axis = element(
      "div",
      "axis",
      ...[time(data.start), `columns of ${data.columnMillis} ms`, time(end)].map((text) => element("span", "", text)),
    );
    byId("lanes").append(...data.lanes.map(drawLane), element("div", "lane", element("span", ""), axis));
  }
  byId("regions").append(...data.regions.map(drawRegion), ...more(data.moreRegions, "more region"));
  byId("events").append(
    ...data.refusals.map((index) => entry(data.requests[index], data.requests[index].status)),
    ...more(refusals - data.refusals.length, "later refusal"),
    ...data.remarks.map((remark) =>
      element(
        "div",
        remark.kind === "gap" ? "entry bad" : "entry",
        element("b", "", `${remark.kind} `),
        `${remark.detail} `,
        element("small", "", time(remark.time)),
      ),
    ),
    ...more(data.moreRemarks, "later event"),
  );
  if (refusals === 0 && data.remarks.length === 0) {
    byId("events").append(element("p", "key", "None."));
  }
}

drawPage();
