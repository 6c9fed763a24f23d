// Reads what render/payload.py packs, and holds the few helpers that the other files share.

const ARRAY_TYPES = { u1: Uint8Array, u2: Uint16Array, i4: Int32Array, f8: Float64Array };

async function inflated(base64) {
  const text = atob(base64);
  const packed = new Uint8Array(text.length);
  for (let i = 0; i < text.length; i++) packed[i] = text.charCodeAt(i);
  const stream = new Response(packed).body.pipeThrough(new DecompressionStream("deflate"));
  return new Response(stream);
}

async function readData() {
  const bytes = new Uint8Array(await (await inflated(document.getElementById("data").textContent)).arrayBuffer());
  let offset = bytes.indexOf(0);
  const data = JSON.parse(new TextDecoder().decode(bytes.subarray(0, offset++)));
  for (const [name, type, length] of data.arrays) {
    data[name] = fromPlanes(bytes.subarray(offset), ARRAY_TYPES[type], length);
    offset += data[name].byteLength;
  }
  data.count = data.ids.length;
  data.x = runningSum(data.xSteps.map(signed));
  data.y = runningSum(data.ySteps.map(signed));
  data.ringEnds = runningSum(data.ringSizes);
  data.unitEnds = runningSum(data.ringCounts);
  data.linkEnds = runningSum(data.linkCounts);
  return data;
}

// Arrays are stored as all first bytes, then all second bytes, and so on, which compresses better.
function fromPlanes(planes, Type, length) {
  const width = Type.BYTES_PER_ELEMENT;
  const bytes = new Uint8Array(length * width);
  for (let plane = 0; plane < width; plane++) {
    for (let i = 0; i < length; i++) bytes[i * width + plane] = planes[plane * length + i];
  }
  return new Type(bytes.buffer);
}

function signed(folded) {
  return (folded >>> 1) ^ -(folded & 1);
}

function runningSum(steps) {
  for (let i = 1; i < steps.length; i++) steps[i] += steps[i - 1];
  return steps;
}

function startOf(ends, index) {
  return index ? ends[index - 1] : 0;
}

// One row, such as an indicator's, of an array that holds them all one after another.
function column(data, name, indicator) {
  return data[name].subarray(indicator * data.count, (indicator + 1) * data.count);
}

function layerOf(data, name, row) {
  return { ...data.layers[name].legends[row], codes: column(data, `layer:${name}`, row) };
}

function neighboursOf(data, unit) {
  return Array.from(data.linkSteps.subarray(startOf(data.linkEnds, unit), data.linkEnds[unit]), (step) => unit + signed(step));
}

// Values arrive rounded for display, so this only adds trailing zeros, the language's marks and the unit.
function formatNumber(data, value, { unit, places }) {
  if (Number.isNaN(value)) return "–";
  const shown = Number.isInteger(value) ? value : Number(value.toPrecision(4));
  const size = Math.abs(shown);
  let text;
  if (size >= 1e15 || (size > 0 && size < 1e-4)) {
    const [digits, power] = shown.toExponential(2).split("e");
    text = `${Number(digits)}E${Number(power)}`;
  } else {
    const room = Math.max(0, 3 - Math.floor(Math.log10(size || 1)));
    text = plainFormat(Math.min(places, room)).format(shown + 0);
  }
  const marks = { ",": data.format.thousands, ".": data.format.decimal, "-": "−" };
  text = text.replace(/[,.-]/g, (mark) => marks[mark]);
  if (unit === "%") return data.format.percent.replace("{value}", text);
  if (/^\p{Sc}($|\/| p[ae]r )/u.test(unit)) {
    const pattern = shown < 0 ? data.format.negative_money : data.format.money;
    const [sign, ...rest] = unit;
    return pattern.replace("{value}", text.replace(/^−/, "")).replace("{unit}", () => sign) + rest.join("");
  }
  return unit ? `${text}\u00a0${unit}` : text;
}

// A place's value, with its margin of error where that is known.
function formatValue(data, indicator, unit, measure) {
  return withMargin(data, column(data, "values", indicator)[unit], data[`margins:${indicator}`]?.[unit] ?? NaN, measure);
}

function withMargin(data, value, margin, measure) {
  const text = formatNumber(data, value, measure);
  return Number.isNaN(margin) ? text : `${text}\u00a0±\u00a0${formatNumber(data, margin, { ...measure, unit: "" })}`;
}

function plainFormat(places) {
  return (plainFormat[places] ??= new Intl.NumberFormat("en", { minimumFractionDigits: places, maximumFractionDigits: 7 }));
}

// Children that are strings become text nodes, so users' text is never read as markup.
function make(tag, properties = {}, ...children) {
  const node = Object.assign(document.createElement(tag), properties);
  node.append(...children);
  return node;
}

function byId(id) {
  return document.getElementById(id);
}

// Canvases have at least two pixels per CSS pixel, which smooths edges.
function fitCanvas(canvas) {
  const ratio = Math.max(2, Math.min(3, window.devicePixelRatio));
  canvas.width = Math.max(1, Math.round(canvas.clientWidth * ratio));
  canvas.height = Math.max(1, Math.round(canvas.clientHeight * ratio));
  return ratio;
}

function showTip(event, title, detail) {
  const tip = byId("tip");
  tip.replaceChildren(make("b", {}, title), detail);
  tip.hidden = false;
  tip.style.left = `${Math.max(0, Math.min(event.clientX + 14, window.innerWidth - tip.offsetWidth - 20))}px`;
  tip.style.top = `${event.clientY + 16}px`;
}

function hideTip() {
  byId("tip").hidden = true;
}
