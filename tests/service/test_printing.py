import os
import subprocess
import sys

from tests.support.server import ROOT


def test_a_command_prints_users_text_whatever_the_locale(tmp_path):
    sites = tmp_path / "sites.csv"
    sites.write_text("site,estimate,se\nSévaré,1,1\nঢাকা,2,1\nGao,3,1\n", encoding="utf-8")
    options = ["--site", "site", "--estimate", "estimate", "--se", "se"]
    done = subprocess.run(
        [sys.executable, ROOT / "manage.py", "pool", sites, *options],
        capture_output=True,
        env=os.environ | {"PYTHONIOENCODING": "cp1252"},
    )
    assert "ঢাকা" in done.stdout.decode(), done.stderr
