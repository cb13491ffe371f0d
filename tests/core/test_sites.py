import pytest
from django.core.files.uploadedfile import SimpleUploadedFile

from core.models import Site
from tests.core.tables.files import workbook
from tests.support.people import api_as, pages_as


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


def test_a_workbook_of_sites_is_read_from_the_named_sheet(team):
    book = workbook(Old=[["code", "name"], ["R1", "Hill"]], New=[["code", "name"], ["R1", "Upland"]])
    pages_as(team.admin).post("/admin/sites/", {"file": SimpleUploadedFile("s.xlsx", book), "sheet": "New"})
    assert Site.objects.get(code="R1").name == "Upland"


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
