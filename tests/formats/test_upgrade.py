"""A project that was made by following the tutorial of 0.1.0, and the changelog's upgrade steps."""

from pathlib import Path

import pytest
from scenario import only
from support import Repo


@pytest.fixture
def shop(tmp_path):
    Repo(tmp_path).git("clone", "-q", Path(__file__).parent / "v1/tutorial.bundle", "shop")
    return Repo(tmp_path / "shop")


def test_its_records_need_no_step(shop):
    assert shop.run("validate").status == 0
    for report in (shop.check(), shop.check("--base", "main~")):
        comparison = only(report["comparisons"])
        assert (report["exit_code"], comparison["metrics"]["recall"]["candidate"]["count"]) == (0, 202)
    assert shop.run("audit", "--as-of", "2027-01-01").status == 0


def test_its_waiver_merges_again_once_a_team_of_one_says_so(shop):
    waiver = ("--base", "main", "--rev", "origin/rollback")
    assert shop.check(*waiver)["decision"] == "awaiting_approval"
    shop.write("evalgate.yaml", shop.read("evalgate.yaml") + "override_approval_stage: nobody\n")
    shop.commit()
    report = shop.check(*waiver)
    assert (report["decision"], report["exit_code"]) == ("waived", 0)
