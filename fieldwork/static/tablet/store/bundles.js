// An agent's bundle: programmes, their forms, sites and households.
// Forms are kept by their content's key, so an interview ends on the card that it began on.
import { read, write } from "./database.js";

const EMPTY = { basis: null, sites: [], programmes: [] };

export async function getBundle(username) {
  return (await read("bundles", username)) ?? EMPTY;
}

export async function getProgramme(username, slug) {
  const { programmes } = await getBundle(username);
  return programmes.find((programme) => programme.slug === slug);
}

export function getForm(key) {
  return read("forms", key);
}

/** The points and cut-off for a form's card as last fetched, which may be newer than the form's own. */
export async function resultTable(username, form) {
  const results = (await getProgramme(username, form.programme))?.results;
  return results && form.card_key ? results[form.card_key] : form.result;
}

/** Gives the same bundle if nothing has changed. */
export function withChanges(bundle, { changes, stamps }) {
  if (bundle.programmes.every(({ slug }) => stamps[slug] === bundle.stamps[slug])) return bundle;
  const programmes = bundle.programmes.map((programme) => {
    const { households, dropped } = changes[programme.slug];
    const stale = new Set([...dropped, ...households.map(({ uuid }) => uuid)]);
    const merged = [...programme.households.filter(({ uuid }) => !stale.has(uuid)), ...households];
    return { ...programme, households: merged.sort((one, other) => (one.code < other.code ? -1 : 1)) };
  });
  return { ...bundle, stamps, programmes };
}

export function saveBundle(username, bundle) {
  return write(["bundles", "forms"], async (bundles, forms) => {
    await bundles.put(bundle, username);
    for (const programme of bundle.programmes) await forms.put(programme.form);
  });
}
