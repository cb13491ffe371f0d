import pytest
from django.core.files.uploadedfile import SimpleUploadedFile

from core.models import AuditEntry, Site, User
from core.roles import Can
from tests.support.people import api_as, pages_as


def test_an_admin_adds_a_supervisor_who_sees_their_sites_and_those_below(team):
    below, _ = team.village, team.south
    pages_as(team.admin).post(
        "/admin/people/add/", {"name": "s1", "role": "manager", "sites": [team.north.pk]}
    )
    added = User.objects.get(name="s1")
    assert set(Site.objects.visible_to(added)) == {team.north, below}
    assert added.can(Can.SUPERVISE) and not added.can(Can.RUN_PROGRAMMES)
    assert AuditEntry.objects.filter(actor=team.admin, action="add_person", subject_id=added.pk).exists()


def test_losing_the_last_site_opens_nothing(team):
    _ = team.south
    team.supervisor.sites.clear()
    assert not Site.objects.visible_to(User.objects.get(pk=team.supervisor.pk))


def test_another_organisations_site_cannot_be_given(team, outsiders):
    _ = team.north
    form = {"name": "a1", "role": "agent", "sites": [outsiders.south.pk]}
    assert "sites" in pages_as(team.admin).post("/admin/people/add/", form).context["form"].errors
    assert api_as(team.admin).post("/api/v1/people/", {**form, "sites": ["South"]}).status_code == 400


def test_a_name_is_used_once_in_an_organisation(team):
    reply = api_as(team.admin).post("/api/v1/people/", {"name": " ADMIN ", "role": "agent"})
    assert "already called" in reply.json()["name"][0]


def test_the_last_admin_stays_an_admin(team):
    api, url = api_as(team.admin), f"/api/v1/people/{team.admin.pk}/"
    assert api.patch(url, {"role": "manager"}).status_code == 400
    assert api.patch(url, {"is_active": False}).status_code == 400
    team.add("second", "admin")
    assert api.patch(url, {"role": "manager"}).json()["role"] == "manager"


def test_switching_a_person_off_stops_their_tokens_and_keeps_their_sites(team):
    theirs = api_as(team.supervisor)
    reply = api_as(team.admin).patch(f"/api/v1/people/{team.supervisor.pk}/", {"is_active": False})
    assert reply.json()["sites"] == ["North"]
    assert theirs.get("/api/v1/me/").status_code == 401


def test_sites_form_a_tree_with_one_site_a_code(team):
    api = api_as(team.admin)
    assert api.post("/api/v1/sites/", {"code": "B1", "part_of": team.village.code}).json()["name"] == "B1"
    assert "already has" in api.post("/api/v1/sites/", {"code": " b1"}).json()["code"][0]
    assert "below it" in api.patch(f"/api/v1/sites/{team.north.pk}/", {"part_of": "B1"}).json()["parent"][0]
    tree = [(depth, site.code) for depth, site in Site.objects.visible_to(team.admin).as_tree()]
    assert tree == [(0, "North"), (1, "Village"), (2, "B1")]


def upload_sites(team, text):
    return pages_as(team.admin).post(
        "/admin/sites/", {"file": SimpleUploadedFile("sites.csv", text.encode())}
    )


def test_a_spreadsheet_of_sites_may_name_children_first(team):
    for _ in range(2):
        upload_sites(team, "Our branches\n\nCODE;Name;Parent\n007;Hill branch;r1\nR1;Upland;\n")
    assert [(site.code, site.name, site.parent) for site in Site.objects.order_by("code")] == [
        ("007", "Hill branch", Site.objects.get(code="R1")),
        ("R1", "Upland", None),
    ]


@pytest.mark.parametrize(
    ("text", "cause"),
    [("code,parent\nA,B\nB,A\n", "loop"), ("code,parent\nA,Z\n", "no site has"), ("id,name\n1,A\n", "code")],
)
def test_a_bad_spreadsheet_of_sites_adds_none(team, text, cause):
    assert cause in upload_sites(team, text).context["form"].errors.as_text()
    assert not Site.objects.exists()
