import re
from pathlib import Path

import numpy as np

from benchmarks.building.simulated import simulate_survey

GUIDE = Path(__file__).parents[2] / "docs/guides/evaluator.md"


def test_the_guides_notebook_does_not_take_handouts_for_impact(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    survey = simulate_survey(600, 8, seed=4).rename(columns={"size": "members"})
    survey["goats"] = np.digitize(survey.welfare * np.resize([0.5, 1, 2], 600), [80, 160])
    survey.assign(welfare=20 * survey.welfare).to_csv("survey.csv", index=False)
    served = survey.village % 2
    baseline = survey.assign(household=survey.index)
    assigned = {"site": survey.village, "arm": np.where(served, "Goats", "Control"), "stratum": "All"}
    baseline[["household"]].assign(**assigned).to_csv("assignment.csv", index=False)
    baseline.to_csv("baseline.csv", index=False)
    noise = survey.sample(frac=1, random_state=0).count_1.to_numpy()
    follow_up = baseline.assign(
        goats=baseline.goats + 2 * served, count_1=noise, members=survey.members + survey.index % 2
    )
    follow_up[:19:-1].to_csv("follow_up.csv", index=False)
    notebook = {}
    exec(re.search(r"```python\n(.*?)```", GUIDE.read_text(), re.DOTALL)[1], notebook)

    assert "goats" in [question.name for question in notebook["card"].questions]
    assert notebook["result"].left_out == {"missing poverty": 20}
    assert abs(notebook["result"].estimates["effect[Goats]"].median) < 0.02
