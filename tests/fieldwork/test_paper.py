from dataclasses import replace

import pytest

from fieldwork.models import Interview
from tests.fieldwork.programmes import item, make_programme, published_card
from tests.scorecard.cards import small_card
from tests.support.people import api_as, pages_as

URL = "/programmes/loans/interviews/paper/"
CARD = {
    "id": "p1",
    "agent": "agent",
    "date": "2027-01-02",
    "household": "H-1",
    "q1": "b",
    "q2": "B",
    "q3": "c",
    "sum": 50,
}


def test_a_card_is_saved_once_under_its_agent_and_the_pile_carries_over(team, programme):
    agent, client = team.agent, pages_as(team.manager)
    client.post(URL, CARD)
    assert "agent=agent&date=2027-01-02" in client.post(URL, CARD).url
    interview = Interview.objects.get()
    assert (interview.score, interview.agent, interview.source) == (50, agent, "paper")


def test_a_wrong_sum_must_be_confirmed_and_never_becomes_the_score(team, programme):
    client = pages_as(team.agent)
    assert "add up to 50, but the agent&#x27;s sum is 48" in client.post(URL, CARD | {"sum": 48}).text
    assert "Type one of A, B, C" in client.post(URL, CARD | {"q1": "z"}).text
    assert not Interview.objects.exists()
    client.post(URL, CARD | {"sum": 48, "confirmed": "on"})
    assert Interview.objects.get().score == 50
    assert "48" in Interview.objects.get().reason


def test_an_unanswered_question_leaves_the_card_unscored(team, programme):
    client = pages_as(team.agent)
    assert "incomplete" in client.post(URL, CARD | {"q3": "?"}).text
    client.post(URL, CARD | {"q3": "?", "confirmed": "on"})
    assert Interview.objects.get().score is None


def test_the_api_checks_the_sum_too(team, programme):
    client, url = api_as(team.agent), "/api/v1/programmes/loans/paper-cards/"
    assert client.post(url, item(sum=48), format="json").status_code == 400
    assert client.post(url, item(sum=50), format="json").json()["score"] == 50


@pytest.mark.parametrize(("typed", "size"), [("4", 4), ("b", None)])
def test_one_box_takes_the_size_or_its_letter(team, typed, size):
    make_programme(team, card=published_card())
    client = pages_as(team.agent)
    assert 'name="size"' not in client.get(URL).text
    client.post(URL, CARD | {"q1": typed})
    assert Interview.objects.values_list("size", "score").get() == (size, 50)


def test_the_sum_must_be_that_of_the_line_on_the_paper(team):
    card = small_card()
    first, second = card.lines
    more = (tuple(points + 3 for points in second.points[0]), *second.points[1:])
    make_programme(team, card=replace(card, lines=(first, replace(second, points=more))))
    client = pages_as(team.agent)
    assert "add up to 50" in client.post(URL, CARD | {"sum": 53}).text
    assert "add up to 53" in client.post(URL, CARD | {"line": second.name}).text
    assert f"line={second.name}" in client.post(URL, CARD | {"sum": 53, "line": second.name}).url
    assert Interview.objects.get().reason == ""
