// Finds places by name or code. Its rules hold for any language: it knows no word of any.

const MOST_MATCHES = 40;
// How well a name fits what was typed, the best first. Places that fit equally go by population.
const FIT = { exact: 0, located: 1, reworded: 2, begun: 3, inside: 4, mentioned: 5, none: 6 };
// The letters that Unicode does not take apart.
const LETTERS = { œ: "oe", æ: "ae", ß: "ss", ø: "o", ł: "l", đ: "d", ð: "d", þ: "th", ħ: "h", ı: "i", ς: "σ" };
const ODD_LETTER = new RegExp(`[${Object.keys(LETTERS).join("")}]`, "g");

function wordsOf(text) {
  const plain = text.normalize("NFKD").toLowerCase().replace(/[\p{M}\p{Cf}]/gu, "");
  return plain.replace(ODD_LETTER, (letter) => LETTERS[letter]).match(/[\p{Ll}\p{Lo}\p{N}]+/gu) ?? [];
}

// An article or a preposition, as far as its form tells.
function isParticle(word, at, words) {
  return at < words.length - 1 && /^\p{Ll}{1,3}$/u.test(word);
}

// "St" for Saint, Sint or Sankt, "Ste" for Sainte: the word's ends, and only consonants before the last.
function isSkeleton(short, word) {
  if (short[0] !== word[0] || short.at(-1) !== word.at(-1) || !/^[b-df-hj-np-tv-xz]{2,}[aeio]?$/.test(short)) return false;
  let next = 0;
  for (const letter of word) if (letter === short[next]) next++;
  return next === short.length;
}

const isSameWord = (a, b) => a === b || isSkeleton(a, b) || isSkeleton(b, a);
const beginsWord = (typed, word) => word.startsWith(typed) || isSameWord(typed, word);

// Pairs typed words with a name's, each once and in any order. Gives those left on either side.
function unpaired(typed, words, fits) {
  const free = [...words];
  const left = typed.filter((word) => {
    const at = free.includes(word) ? free.indexOf(word) : free.findIndex((other) => fits(word, other));
    return at < 0 || !free.splice(at, 1);
  });
  return [left, free];
}

// Without the code that tells namesakes apart.
function bareName(data, unit) {
  return data.names[unit].replace(` (${data.ids[unit]})`, "");
}

class Gazetteer {
  constructor(data) {
    this.data = data;
    this.codes = data.ids.map((id) => wordsOf(id).join(""));
    this.regions = data.regions.map((name) => wordsOf(name).filter((...word) => !isParticle(...word)));
    this.entries = [];
    for (const [unit, name] of [...data.ids.map((_, at) => [at, bareName(data, at)]), ...data.otherNames]) {
      // "Kiel, Stadt" and "Hove (Anvers)" also go without their ending, and "München" as "Muenchen".
      for (const form of new Set([name, name.split(/ \(|, /)[0], name.normalize("NFD").replaceAll("\u0308", "e")])) {
        const words = wordsOf(form);
        this.entries.push({ unit, name, words, joined: words.join("") });
      }
    }
    this.vocabulary = [...new Set(this.entries.flatMap((entry) => entry.words))];
  }

  // The places that fit, the best first, each with the name by which it does.
  find(text) {
    const { data } = this;
    const words = wordsOf(text);
    if (!words.length) return [];
    // A word that no name has, such as "County", tells no place from another.
    const isGeneric = (word) => !/\d/.test(word) && !this.vocabulary.some((other) => beginsWord(word, other));
    const spare = words.filter((word, at) => isParticle(word, at, words) || isGeneric(word));
    const query = { words, spare, joined: words.join("") };
    const best = new Map();
    for (const entry of this.entries) {
      const fit = Math.min(this.codeFit(query, entry.unit), this.nameFit(query, entry));
      if (fit < (best.get(entry.unit)?.fit ?? FIT.none)) best.set(entry.unit, { unit: entry.unit, name: entry.name, fit });
    }
    const size = ({ unit }) => data.population[unit] || 0;
    return [...best.values()].sort((a, b) => a.fit - b.fit || size(b) - size(a) || a.name.length - b.name.length);
  }

  codeFit({ joined }, unit) {
    const code = this.codes[unit];
    if (code === joined) return FIT.exact;
    // Spreadsheets drop leading zeros.
    if (code.endsWith(joined) && code === joined.padStart(code.length, "0")) return FIT.reworded;
    return code.startsWith(joined) && /\d/.test(joined) ? FIT.inside : FIT.none;
  }

  nameFit({ words: typed, spare, joined }, { unit, words, joined: name }) {
    if (name === joined) return FIT.exact;
    const otherwise = name.startsWith(joined) ? FIT.begun : name.includes(joined) ? FIT.inside : FIT.none;
    if (!typed.some((word) => words.some((other) => beginsWord(word, other)))) return otherwise;
    const around = [this.codes[unit], ...this.regions[this.data.regionCodes[unit]]];
    const locates = (word) => around.some((other) => other.startsWith(word));
    const [extra, lacking] = unpaired(typed, words, isSameWord);
    const isWhole = typed.some((word) => words.includes(word)) && lacking.every((word) => isParticle(word, words.indexOf(word), words));
    if (isWhole && extra.every((word) => spare.includes(word) || locates(word))) {
      const isLocated = extra.some((word) => locates(word) && !isParticle(word, typed.indexOf(word), typed));
      // The fewer words are passed over, the better.
      return (isLocated ? FIT.located : FIT.reworded) + (extra.length + lacking.length) / 100;
    }
    const [left] = unpaired(typed, words, beginsWord);
    if (!left.length) return FIT.begun;
    const isTold = typed.some((word) => !spare.includes(word) && !left.includes(word));
    const isNear = isTold && left.every((word) => spare.includes(word) || locates(word));
    return Math.min(otherwise, isWhole || isNear ? FIT.mentioned : FIT.none);
  }
}

function startSearch(data) {
  const [input, list] = [byId("search"), byId("matches")];
  let gazetteer;
  const prepared = () => (gazetteer ??= new Gazetteer(data));
  function show() {
    const found = prepared().find(input.value);
    const items = found.slice(0, MOST_MATCHES).map(({ unit, name }) => {
      const button = placeButton(data, unit);
      const facts = [name !== bareName(data, unit) && name, describePlace(data, unit)];
      button.replaceChildren(bareName(data, unit), make("small", {}, facts.filter(Boolean).join(" · ")));
      return make("li", {}, button);
    });
    const note = found.length > MOST_MATCHES ? data.profileText.more_matches : !found.length && input.value.trim() && data.text.no_match;
    list.replaceChildren(...items, ...(note ? [make("li", { className: "note" }, note)] : []));
    list.scrollTop = 0;
  }
  function close() {
    if (list.contains(document.activeElement)) input.focus();
    list.replaceChildren();
  }
  input.addEventListener("focus", () => setTimeout(prepared));
  input.addEventListener("input", show);
  input.parentElement.addEventListener("keydown", (event) => {
    if (event.isComposing) return;
    const move = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    const opens = event.key === "Enter" && event.target === input;
    if ((move || opens) && !list.firstChild) show();
    const stops = [input, ...list.querySelectorAll("button")];
    if (move) stops.at((stops.indexOf(event.target) + move) % stops.length).focus();
    else if (opens) stops[1]?.click();
    else if (event.key === "Escape") close();
    else return;
    event.preventDefault();
  });
  document.addEventListener("click", (event) => event.target === input || close());
}
