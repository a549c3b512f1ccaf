import json
import struct
import sys
import zipfile
import zlib

import pytest
import zstandard

from evalgate.model import limits

HEADER = {"status": "success", "eval": {"model": "application"}}


def sample(value, case=1, **score):
    return {"id": case, "epoch": 1, "input": "Q", "scores": {"judge": {"value": value, **score}}}


def log(*values):
    return HEADER | {"samples": [sample(value, case) for case, value in enumerate(values)]}


def archive(exports, members, method=zipfile.ZIP_DEFLATED):
    path = exports.folder / "log.eval"
    with zipfile.ZipFile(path, "w", method, compresslevel=1) as file:
        for name, value in members:
            file.writestr(name, value if isinstance(value, bytes) else json.dumps(value))
    return path


def declare(path, *, method=None, size=None, crc=None):
    """Rewrites what the archive's directory says of its last member."""
    data = bytearray(path.read_bytes())
    entry = data.rindex(b"PK\x01\x02")
    for layout, offset, value in (("<H", 10, method), ("<I", 16, crc), ("<I", 24, size)):
        if value is not None:
            struct.pack_into(layout, data, entry + offset, value)
    path.write_bytes(data)
    return path


def test_the_fixture_is_zstandard_and_both_formats_agree(exports):
    with zipfile.ZipFile(exports.path("inspect", "replay.eval")) as file:
        assert {entry.compress_type for entry in file.infolist()} == {93}
    table = exports.imported("inspect", "replay.eval")
    assert table.text == exports.imported("inspect", "replay.json").text
    assert table.rows[0]["model"] == "mockllm/stub-judge"


def test_without_the_extra_it_says_what_to_install(exports, monkeypatch):
    monkeypatch.setitem(sys.modules, "zstandard", None)
    result = exports.run("inspect", "replay.eval")
    assert result.status == 5 and "pip install zstandard" in result.err


def test_values(exports):
    table = exports.imported("inspect", log("C", "I", True, False, "P", "N"))
    assert table.column("verdict") == ["pass", "fail", "pass", "fail", "partial", "no_answer"]
    assert "values: {fail: [no_answer, partial]}" in table.said
    table = exports.imported("inspect", log(1, 0.25, float("nan"), float("inf"), 10**400))
    assert table.column("score") == ["1.0", "0.25", "", "", ""]
    assert table.totals["error"] == 3
    assert exports.imported("inspect", log({"a": "C", "b": "I"}), "--metric", "judge.b").totals == {"fail": 1}


@pytest.mark.parametrize("value", ["correct", "c", "1", ["C"], {}])
def test_other_values_are_refused(exports, value):
    assert "not C, I, P, N" in exports.refused("inspect", log("C", value))


def test_numbers_among_verdicts_are_refused(exports):
    assert "others only a number" in exports.refused("inspect", log("C", 0))


def test_an_old_unparsed_grade_is_an_error(exports):
    table = exports.imported("inspect", HEADER | {"samples": [sample("I", explanation="Grade not found in x")]})
    assert (table.column("verdict"), table.totals) == ([""], {"error": 1})


def test_success_does_not_mean_complete(exports):
    file = exports.load("inspect", "replay.json")
    assert "status is `cancelled`" in exports.refused("inspect", file | {"status": "cancelled"})
    del file["samples"][-1]
    assert "counts 10 samples and holds 9" in exports.refused("inspect", file)
    assert "counts 10 samples and holds 9" in exports.refused("inspect", file | {"results": None})


@pytest.mark.filterwarnings("ignore:Duplicate name")
def test_the_last_member_of_a_name_counts(exports):
    twice = [("samples/1_epoch_1.json", sample(value)) for value in "IC"]
    assert exports.imported("inspect", archive(exports, [*twice, ("header.json", HEADER)])).totals == {"pass": 1}


def test_a_run_that_died(exports):
    path = archive(exports, [("_journal/start.json", {"eval": {}}), ("samples/1_epoch_1.json", sample("C"))])
    assert "status is `started`" in exports.refused("inspect", path)
    assert exports.imported("inspect", path, "--allow-incomplete").totals == {"pass": 1}


def test_damaged_archives(exports):
    whole = exports.path("inspect", "replay.eval").read_bytes()
    assert "damaged or cut short" in exports.refused("inspect", whole[:-200])
    path = archive(exports, [("header.json", HEADER)], zipfile.ZIP_STORED)
    assert "damaged" in exports.refused("inspect", declare(path, method=93))
    assert "neither deflate nor" in exports.refused("inspect", declare(path, method=12))
    assert "no `header.json`" in exports.refused("inspect", archive(exports, [("other.json", {})]))


def test_a_member_past_the_limit_is_refused_unread(exports):
    path = declare(archive(exports, [("samples/1_epoch_1.json", b"not JSON")]), size=limits.ROW_BYTES + 1)
    assert "16 MiB" in exports.refused("inspect", path, code="limit-exceeded")


def test_a_bomb_of_many_members_is_refused_unread(exports):
    path = archive(exports, [(f"samples/{n}_epoch_1.json", b"12345") for n in range(20)], zipfile.ZIP_STORED)
    sizes = struct.pack("<II", 5, 5)
    path.write_bytes(path.read_bytes().replace(sizes, struct.pack("<II", 5, limits.ROW_BYTES)))
    assert "500 times its size" in exports.refused("inspect", path, code="limit-exceeded")


def test_a_member_that_understates_its_size_is_not_unpacked(exports):
    frames = zstandard.compress(bytes(1 << 24)) * (1 << 12)  # 64 GiB
    path = archive(exports, [("header.json", frames)], zipfile.ZIP_STORED)
    assert "wrong size" in exports.refused("inspect", declare(path, method=93, size=9, crc=zlib.crc32(bytes(9))))


def test_an_edited_score_counts_as_the_scorer_gave_it(exports):
    edit = {"value": "I", "explanation": "UNCHANGED", "provenance": {"author": "reviewer"}}
    samples = [
        sample("I", 1, history=[{"value": "C", "explanation": "Fine."}, edit]),
        sample("I", 2, history=[{"value": float("nan"), "reason": "grader_failed"}, edit]),
        sample("I", 3, history=[{"value": "I"}]),
        sample("I", "3b", history=[edit, edit]),
        sample("I", 4, history=[]),
    ]
    table = exports.imported("inspect", HEADER | {"samples": samples})
    assert table.column("verdict") == ["pass", "", "", "", "fail"]
    assert table.totals["error"] == 3 and "not the edits to 4 scores" in table.said


def test_a_reason_that_blames_the_scorer_is_an_error(exports):
    reasons = ["scoring_failed", "zeroed", "refusal", "no_response"]
    samples = [sample("I", case, reason=reason) for case, reason in enumerate(reasons)]
    assert exports.imported("inspect", HEADER | {"samples": samples}).column("verdict") == ["", "", "fail", "fail"]


def test_a_panel_under_a_required_role_is_named(exports):
    scorers = [{"name": "judge", "options": {"model_role": {"name": "critic", "required": True}}}]
    spec = {"scorers": scorers, "model_roles": {"critic": [{"model": "a/one"}, {"model": "b/two"}]}}
    assert exports.imported("inspect", log("C") | {"eval": spec}).column("model") == ["a/one, b/two"]
