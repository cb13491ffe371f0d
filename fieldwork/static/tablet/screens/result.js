// What the agent sees after finishing: that it is safe, and the result if the manager allows.
import { scoreInterview } from "../interview/score.js";
import { getForm, resultTable } from "../store/bundles.js";
import { getItem } from "../store/outbox.js";
import { h } from "../ui/dom.js";
import { go } from "../ui/router.js";
import { showNumber, t } from "../ui/text.js";
import { button, notice } from "../ui/widgets.js";
import { householdTitle } from "./parts.js";

export function deliveryNotice({ unsent, failures, receipt }) {
  if (unsent) return notice("warn", h("p", t(failures ? "result.failing" : "result.unsent")));
  return notice("good", h("p", t(receipt === "kept" ? "result.kept" : "result.sent")));
}

export async function resultCard(interview, form) {
  const table = await resultTable(interview.agent, form);
  // A back-check only compares answers; a second result would confuse the family.
  if (!table || interview.outcome !== "agreed" || interview.household.task?.checks) return null;
  const result = scoreInterview(table, interview.answers);
  if (!result) return notice("warn", h("p", t("result.unscored")));
  const { score, likelihood, eligible } = result;
  const chance = showNumber(likelihood, { style: "percent" });
  const { cutoff, line } = table;
  const verdict = eligible !== null && [
    h("strong", t(eligible ? "result.eligible" : "result.not_eligible")),
    h("p.detail", t("result.cutoff", { cutoff })),
  ];
  return h(
    "div.result",
    h("p", h("span.detail", t("result.score")), h("span.score", String(score))),
    h("meter", { min: 0, max: 100, value: score, "aria-hidden": true }),
    h("div", h("p", t("result.likelihood", { chance })), h("p.detail", t("result.line", { line }))),
    verdict && h(eligible ? "div.verdict.good" : "div.verdict.plain", verdict),
  );
}

export async function resultScreen({ agent, id }) {
  const item = await getItem(id);
  if (item?.agent !== agent.username) return { instead: ["home"] };
  const { interview } = item;
  const { programme: slug, practice } = interview;
  const body = [
    h("p.lead", h("bdi", householdTitle({ code: interview.household.code }))),
    await resultCard(interview, await getForm(interview.form)),
    deliveryNotice(item),
    // Practice is chosen anew each time, so that real interviews never slip into it.
    !practice && button(t("result.another"), () => go("find", { slug }), "primary", "plus"),
    button(t("result.home"), () => go("home")),
  ];
  return { title: t("result.title"), body, practice, live: true, back: () => go("home") };
}
