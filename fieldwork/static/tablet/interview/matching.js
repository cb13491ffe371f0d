// Finding a household by what the agent types, and noticing one that is being registered twice.

const SHORTEST_FUZZY_NAME = 6;

function fold(text) {
  const plain = (text ?? "").normalize("NFKD").replace(/[\u0300-\u036f]/g, "");
  return plain
    .toLowerCase()
    .replace(/[\p{P}\s]+/gu, " ")
    .trim();
}

function codeKey(code) {
  return fold(code).replace(/ /g, "");
}

/** People say and type "125" for "00125". */
function unpadded(code) {
  return codeKey(code).replace(/(^|\D)0+(?=\d)/g, "$1");
}

function nameKey(name) {
  return fold(name).split(" ").sort().join(" ");
}

export function mentions(text, typed) {
  const folded = fold(text);
  return fold(typed)
    .split(" ")
    .every((word) => folded.includes(word));
}

/** Gives a search function. Every typed word must occur in the code or the name; exact codes lead. */
export function searcher(households) {
  const entries = households.map((household) => {
    const text = `${codeKey(household.code)} ${fold(household.name)}`;
    return { household, code: unpadded(household.code), text };
  });
  return (typed) => {
    const words = fold(typed).split(" ");
    const code = unpadded(typed);
    const found = entries.filter(({ text }) => words.every((word) => text.includes(word)));
    found.sort((one, other) => (other.code === code) - (one.code === code));
    return found.map((entry) => entry.household);
  };
}

function editDistance(one, other) {
  let above = Array.from({ length: other.length + 1 }, (_, column) => column);
  for (let row = 1; row <= one.length; row += 1) {
    const current = [row];
    for (let column = 1; column <= other.length; column += 1) {
      const replace = above[column - 1] + (one[row - 1] === other[column - 1] ? 0 : 1);
      current.push(Math.min(replace, above[column] + 1, current[column - 1] + 1));
    }
    above = current;
  }
  return above[other.length];
}

function namesAlike(one, other) {
  if (!one || !other || Math.abs(one.length - other.length) > 2) return false;
  if (one.replace(/\D/g, "") !== other.replace(/\D/g, "")) return false;
  const slips = Math.min(2, Math.floor(one.length / SHORTEST_FUZZY_NAME));
  return editDistance(one, other) <= slips;
}

/** Those with the same code, then those with nearly the same name in the same site. */
export function likelyDuplicates(households, candidate, codesPerSite) {
  const code = unpadded(candidate.code);
  const name = nameKey(candidate.name);
  const sameSite = (one) => (one.site ?? "") === (candidate.site ?? "");
  const sameCode = (one) => unpadded(one.code) === code && (sameSite(one) || !codesPerSite);
  return households
    .filter((one) => one.uuid !== candidate.uuid)
    .filter((one) => sameCode(one) || (sameSite(one) && namesAlike(name, nameKey(one.name))))
    .sort((one, other) => sameCode(other) - sameCode(one));
}
