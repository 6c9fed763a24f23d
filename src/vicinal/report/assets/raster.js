// Finds the unit under every pixel once per view. Recolouring and hovering are then look-ups,
// however many shapes the map has.

const NOWHERE = -1;

function unitBoxes(data) {
  const boxes = new Int32Array(4 * data.count);
  for (let unit = 0, vertex = 0; unit < data.count; unit++) {
    let left = Infinity, top = Infinity, right = -Infinity, bottom = -Infinity;
    for (const end = data.ringEnds[data.unitEnds[unit] - 1]; vertex < end; vertex++) {
      left = Math.min(left, data.x[vertex]);
      right = Math.max(right, data.x[vertex]);
      top = Math.min(top, data.y[vertex]);
      bottom = Math.max(bottom, data.y[vertex]);
    }
    boxes.set([left, top, right, bottom], 4 * unit);
  }
  return boxes;
}

// Scan-line filling by the even-odd rule, which gets holes and separate parts right.
function rasterise(data, boxes, view, width, height) {
  const units = new Int32Array(width * height).fill(NOWHERE);
  const crossings = new Uint8Array((width + 1) * height);
  const { scale, left, top } = view;
  let visible = 0;
  for (let unit = 0; unit < data.count; unit++) {
    const firstColumn = Math.max(0, Math.floor(boxes[4 * unit] * scale + left));
    const firstRow = Math.max(0, Math.floor(boxes[4 * unit + 1] * scale + top));
    const lastColumn = Math.min(width - 1, Math.ceil(boxes[4 * unit + 2] * scale + left));
    const lastRow = Math.min(height - 1, Math.ceil(boxes[4 * unit + 3] * scale + top));
    if (firstColumn > lastColumn || firstRow > lastRow) continue;
    visible++;
    for (let ring = startOf(data.unitEnds, unit); ring < data.unitEnds[unit]; ring++) {
      markCrossings(data, ring, view, crossings, width, height);
    }
    for (let row = firstRow; row <= lastRow; row++) {
      for (let x = firstColumn, inside = 0; x <= lastColumn; x++) {
        inside ^= crossings[row * (width + 1) + x];
        crossings[row * (width + 1) + x] = 0;
        if (inside) units[row * width + x] = unit;
      }
    }
  }
  return { units, width, height, visible };
}

function markCrossings(data, ring, { scale, left, top }, crossings, width, height) {
  const end = data.ringEnds[ring];
  for (let next = startOf(data.ringEnds, ring), previous = end - 1; next < end; previous = next++) {
    // Always from top to bottom, so that both sides of a border round alike.
    const upper = data.y[previous] < data.y[next] ? previous : next;
    const lower = previous + next - upper;
    const y = data.y[upper] * scale + top;
    const stop = Math.min(height, Math.ceil(data.y[lower] * scale + top));
    const slope = (data.x[lower] - data.x[upper]) / (data.y[lower] - data.y[upper]);
    for (let row = Math.max(0, Math.ceil(y)); row < stop; row++) {
      const x = Math.round(data.x[upper] * scale + left + (row - y) * slope);
      crossings[row * (width + 1) + Math.max(0, Math.min(width, x))] ^= 1;
    }
  }
}

// A colour as ImageData stores it, mixed with `share` of the grey level `towards`.
function pixelOf(colour, share = 0, towards = 255) {
  const channels = [1, 3, 5].map((at) => parseInt(colour.slice(at, at + 2), 16) * (1 - share) + towards * share);
  return new Uint32Array(Uint8Array.of(...channels, 255).buffer)[0];
}

function colourIn(data, raster, codes, colours) {
  const { units, width, height } = raster;
  const image = new ImageData(width, height);
  const pixels = new Uint32Array(image.data.buffer);
  const fills = new Uint32Array(256);
  const borders = new Uint32Array(256);
  // Borders fade as places get small, or they would wash out the colours.
  const strength = Math.min(0.9, Math.sqrt(units.length / raster.visible) / 45);
  colours.forEach((colour, code) => {
    fills[code] = pixelOf(colour);
    borders[code] = pixelOf(colour, strength);
  });
  for (const [code, colour] of [[data.noResult, "#ffffff"], [data.outside, data.colours.outside]]) {
    fills[code] = pixelOf(colour);
    borders[code] = pixelOf(colour, strength, 170);
  }
  const stripe = pixelOf(data.colours.hatch);
  const noResult = data.noResult;
  for (let row = 0, at = 0; row < height; row++) {
    for (let x = 0; x < width; x++, at++) {
      const unit = units[at];
      if (unit === NOWHERE) continue;
      const code = codes[unit];
      const edge = x === 0 || row === 0 || units[at - 1] !== unit || units[at - width] !== unit;
      if (code === noResult && (x + row) % 8 < 2) pixels[at] = stripe;
      else pixels[at] = edge ? borders[code] : fills[code];
    }
  }
  return image;
}
