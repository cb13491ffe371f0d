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


def test_people_come_a_page_at_a_time_and_can_be_searched(team):
    names = [f"agent {number:03}" for number in range(150)]
    User.objects.bulk_create(
        User(organisation=team.organisation, name=name, username=name, role="agent") for name in names
    )
    pages = pages_as(team.admin)

    def listed(query):
        text = pages.get(f"/admin/?{query}").text
        return [name for name in names if name in text]

    assert (listed(""), listed("page=2"), listed("q=AGENT+14")) == (names[:99], names[99:], names[140:])
