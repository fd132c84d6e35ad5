const COLOURS = ["#2f74c0", "#d9730d", "#1b9e77", "#c2478f", "#7a5fc7", "#a08a00", "#5f6b7a"];
const PLOT = { height: 380, left: 66, right: 20, top: 14, bottom: 44 };

function showSweep(rows, columns, keys, adopting) {
  const proved = rows.filter((row) => row.status === "proved");
  for (const row of proved) row.code_and_table_bytes = row.code_bytes + row.table_bytes;
  const axes = ["code_and_table_bytes", ...columns.slice(1)].filter((column) =>
    proved.some((row) => typeof row[column] === "number"));
  const describe = (row) => keys.filter((key) => row[key]).map((key) => `${key} = ${row[key]}`).join(", ");
  let chosen = null;

  async function choose(row, scroll) {
    chosen = row;
    mark();
    byId("chosen").hidden = false;
    byId("chosen-title").textContent = `Point ${row.point}: ${describe(row) || "as it stands"}`;
    const packed = byId(`picture-${row.point}`), picture = packed && (await unpack(packed));
    if (chosen !== row) return;
    if (picture) {
      byId("chosen-note").replaceChildren("To adopt it: ", html("code", {}, `${adopting} ${row.point}`));
      showPicture(byId("schedule"), picture);
    } else {
      byId("chosen-note").replaceChildren(row.reason);
      byId("schedule").replaceChildren();
    }
    if (scroll) byId("chosen").scrollIntoView();
  }

  const mark = () => {
    markOnly(byId("points"), [chosen && byId(`row-${chosen.point}`)]);
    markOnly(byId("plot"), [chosen && byId(`point-${chosen.point}`)]);
  };
  const draw = () => {
    plot(proved, describe, (row) => choose(row, true));
    mark();
  };
  const menus = [["up", axes, "modelled_cycles"], ["across", axes, axes[0]], ["colour", keys, keys[0]]];
  for (const [id, options, first] of menus) {
    filled(byId(id), { change: draw }, options.map((value) => html("option", { value }, spaced(value))));
    byId(id).value = first;
  }
  for (const row of rows) filled(byId(`row-${row.point}`), choosing(() => choose(row, true)), []);
  makeSortable(rows, columns);
  if (proved.length) {
    draw();
    addEventListener("resize", draw);
    choose(proved.reduce((a, b) => (b.modelled_cycles < a.modelled_cycles ? b : a)), false);
  }
}

const spaced = (name) => name.replaceAll("_", " ");

function makeSortable(rows, columns) {
  byId("points").querySelectorAll("th").forEach((head, n) => {
    const column = columns[n], blank = (row) => row[column] === null || row[column] === "";
    let direction = -1;
    if (rows.some((row) => typeof row[column] === "number")) head.classList.add("number");
    head.addEventListener("click", () => {
      direction = -direction;
      const order = (a, b) => (typeof a === "number" ? a - b : a.localeCompare(b, "en", { numeric: true }));
      const sorted = rows.toSorted((a, b) =>
        blank(a) || blank(b) ? blank(a) - blank(b) : direction * order(a[column], b[column]));
      filled(byId("points").tBodies[0], {}, sorted.map((row) => byId(`row-${row.point}`)));
    });
  });
}

function scale(values, from, to) {
  const high = most(values), low = -most(values.map((value) => -value));
  const margin = (high - low) * 0.06 || 1;
  const place = (value) => from + ((to - from) * (value - low + margin)) / (high - low + 2 * margin);
  return { place, ticks: ticks(Math.max(0, low - margin), high + margin, Math.abs(to - from) / 70) };
}

function plot(proved, describe, choose) {
  const [up, across, key] = ["up", "across", "colour"].map((id) => byId(id).value);
  const rows = proved.filter((row) => row[up] !== null && row[across] !== null);
  const width = byId("plot").clientWidth, floor = PLOT.height - PLOT.bottom;
  const x = scale(rows.map((row) => row[across]), PLOT.left, width - PLOT.right);
  const y = scale(rows.map((row) => row[up]), floor, PLOT.top);
  const groups = [...new Set(rows.map((row) => row[key]))];
  const colour = (value) => COLOURS[groups.indexOf(value) % COLOURS.length];
  byId("legend").replaceChildren(...groups.map((value) => swatch(colour(value), value || "not set")));

  const best = [];
  for (const row of rows.toSorted((a, b) => a[across] - b[across] || a[up] - b[up])) {
    if (!best.length || row[up] < best.at(-1)[up]) best.push(row);
  }
  const steps = best.map((row, n) =>
    n ? `H${x.place(row[across])}V${y.place(row[up])}` : `M${x.place(row[across])},${y.place(row[up])}`);
  const layer = (row) => (row.point ? Boolean(row.pareto) : 2);
  const points = rows.toSorted((a, b) => layer(a) - layer(b)).map((row) =>
    svg(row.point ? "circle" : "path", {
      id: `point-${row.point}`, class: row.pareto ? "point front" : "point",
      ...(row.point ? { r: 5.5 } : { d: "M0,-9L9,0L0,9L-9,0Z" }),
      transform: `translate(${x.place(row[across])} ${y.place(row[up])})`,
      stroke: colour(row[key]), fill: colour(row[key]), ...choosing(() => choose(row)),
    }, svg("title", {}, `Point ${row.point}: ${describe(row)}\n` +
      [up, across].map((axis) => `${spaced(axis)}: ${figure(row[axis])}`).join("\n"))));

  const text = (words, attributes) => svg("text", { "text-anchor": "middle", ...attributes }, words);
  byId("plot").replaceChildren(svg("svg", { height: PLOT.height },
    x.ticks.map((value) => [
      svg("line", { class: "grid", x1: x.place(value), x2: x.place(value), y1: PLOT.top, y2: floor }),
      text(figure(value), { x: x.place(value), y: floor + 15 })]),
    y.ticks.map((value) => [
      svg("line", { class: "grid", x1: PLOT.left, x2: width - PLOT.right, y1: y.place(value), y2: y.place(value) }),
      text(figure(value), { x: PLOT.left - 6, y: y.place(value) + 4, "text-anchor": "end" })]),
    text(spaced(across), { x: (PLOT.left + width) / 2, y: floor + 34 }),
    text(spaced(up), { transform: `translate(12 ${floor / 2}) rotate(-90)` }),
    svg("path", { class: "staircase", d: `${steps.join("")}H${width - PLOT.right}` }),
    points));
}
