// Numbers as people type them. A field of type=number would drop the comma of 2,5 and give 25.

const COMMA_LOCALE = new Intl.NumberFormat(navigator.language).format(0.5).includes(",");

const spelled = (value) => value.toLocaleString("en", { maximumSignificantDigits: 15, useGrouping: false });

// The number that the text spells with this decimal mark and any usual grouping of thousands, or else NaN.
function withMark(text, mark) {
  const group = `[${mark === "." ? "," : "."} '’]`;
  const whole = `(\\d*|[1-9]\\d{0,2}(${group}\\d{3})+)`;
  if (!new RegExp(`^[+-]?${whole}([${mark}]\\d*)?(e[+-]?\\d+)?$`, "i").test(text) || !/\d/.test(text)) return NaN;
  return Number(text.replace(new RegExp(group, "g"), "").replace(mark, "."));
}

// What typed text can mean: no number, one, or two as with 1,250. Then the sample's range decides if it can.
function readings(typed, range) {
  const text = typed.normalize("NFKC").trim().replace("−", "-");
  const [point, comma] = [withMark(text, "."), withMark(text, ",")];
  if (Number.isFinite(point) && !text.includes(",") && !COMMA_LOCALE) return [point];
  const possible = [...new Set([point, comma].filter(Number.isFinite))].sort((a, b) => Math.abs(a) - Math.abs(b));
  const inside = range ? possible.filter((value) => range[0] <= value && value <= range[1]) : [];
  return inside.length === 1 ? inside : possible;
}

// A spelling that has one reading in any language.
const unmistakable = (value) => spelled(value).replace(/^(-?[1-9]\d{0,2}\.\d{3})$/, (text) => `${text}0`);
