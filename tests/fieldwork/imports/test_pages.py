import datetime

from django.core.files.uploadedfile import SimpleUploadedFile

from core.models import Upload
from fieldwork.actions.privacy import erase_household
from fieldwork.imports.actions import drop_old_files
from fieldwork.models import Import, Interview
from tests.fieldwork.imports.support import upload
from tests.fieldwork.programmes import stored
from tests.support.people import api_as, pages_as

FILE = b"household,date,site,members,<b>top</b>,school\n"
FILE += b"H-1,01/02/2026,North,4,<i>tin,Yes\nH-2,01/02/2026,South,4,B,Yes\n"
API = "/api/v1/programmes/loans/imports/"


def test_upload_preview_confirm_and_result(team, programme, run_jobs):
    client = pages_as(team.supervisor)
    url = upload(client, FILE)
    assert "could be 1 February or 2 January" in client.get(url).text
    assert client.post(url, {"start": ""}).status_code == 200
    choices = {"date_order": "dmy", "map:answer_roof_type": "<b>top</b>"}
    checked = client.post(url, choices).text
    assert "No answer in 1 row" in checked
    assert "<i>" not in checked and "<b>" not in checked
    assert not Interview.objects.exists()

    choices |= {"answer:answer_roof_type:<i>tin": "Iron", "start": ""}
    client.post(url, choices)
    client.post(url, choices)
    (job,) = run_jobs()
    assert (job.result["added"], job.result["rejected"]) == (1, 1)
    assert Interview.objects.values_list("score", "date").get() == (50, datetime.date(2026, 2, 1))
    assert "not one of your sites" in client.get(job.result["url"]).text
    assert b"H-2" in client.get(f"{url}rejected/").content
    assert not Upload.objects.exists()
    assert "All values match" in client.get(upload(client, FILE)).text


def test_a_file_that_is_no_table_says_so(team, programme):
    client = pages_as(team.manager)
    assert "a PDF document" in client.get(upload(client, b"%PDF-1.7")).text


def test_the_api(team, programme, run_jobs):
    client = api_as(team.manager)
    made = client.post(API, {"file": SimpleUploadedFile("round.csv", FILE)}, format="multipart").json()
    url, options = f"{API}{made['id']}/", {"date_order": "mdy", "map": {"roof": "<b>top</b>"}}
    assert client.post(f"{url}preview/", {"map": {"nothing": "site"}}, format="json").status_code == 400
    assert client.post(f"{url}preview/", options, format="json").json()["obstacle"] is None
    assert client.post(f"{url}start/", options, format="json").status_code == 202
    run_jobs()
    assert client.get(url).json()["result"]["counts"]["added"] == 2


def test_waiting_files_go_with_an_erasure_or_with_age(team, programme):
    client = pages_as(team.manager)
    url = upload(client, FILE)
    erase_household(team.admin, stored(team.agent).household)
    assert "no longer kept" in client.get(url).text
    upload(client, FILE)
    drop_old_files()
    assert Upload.objects.count() == 1
    Import.objects.update(created_at="2020-01-01T00:00Z")
    drop_old_files()
    assert not Upload.objects.exists()
