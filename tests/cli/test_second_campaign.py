# SPDX-License-Identifier: MIT OR GPL-2.0-or-later
"""A campaign that shares nothing with the reference plugs in by data alone."""
import json

import pytest

from second_campaign import check_out, git, review

IMAGE, COMPARATOR = "turnstile-image", "turnstile-python"


@pytest.fixture(scope="module")
def pristine(tmp_path_factory):
    return check_out(tmp_path_factory.mktemp("second"))


@pytest.fixture
def campaign(pristine):
    """One checkout, put back after each test, so that kcost can reuse its builds."""
    subject = pristine.parent / "subject"
    commit = git(subject, "rev-parse", "HEAD")
    descriptions = {path: path.read_text() for path in pristine.parent.glob("*.json")}
    yield pristine
    git(subject, "reset", "-q", "--hard", commit)
    git(subject, "clean", "-qfd")
    for path, text in descriptions.items():
        path.write_text(text)


def replace(path, old, new):
    text = path.read_text()
    assert old in text
    path.write_text(text.replace(old, new))


def test_run_measures_both_rows_and_rederives_the_census(kcost, campaign):
    receipt = kcost.receipt("run", campaign, "--no-probes")
    raw, derived = receipt["raw"], receipt["derived"]
    assert raw["census"]["commit"] == git(campaign.parent / "subject", "rev-parse", "HEAD")
    assert derived["census"] == {"witnesses": 7, "held": 7, "uncovered": [{"row": IMAGE, "n": 2}]}

    real = [gate for gate in raw["gates"] if not gate["mutant"]]
    assert [gate["row"] for gate in real] == [IMAGE, IMAGE, COMPARATOR]
    assert all(gate["passed"] and set(gate["rules"].values()) == {"held"} for gate in real)
    assert {gate["mutant"]: gate["failure"]["field"] for gate in raw["gates"] if gate["mutant"]} \
        == {"skip-copy-out": "record", "skip-generation-check": "code"}

    assert len(raw["runs"]) == 2 * 2 * 3 * 5
    for run in raw["runs"]:
        assert len(run.get("digest", "")) == {IMAGE: 0, COMPARATOR: 16}[run["row"]]
    (image,) = [entry["image"] for entry in derived["footprint"] if entry["row"] == IMAGE]
    assert image["bytes_per_context"] == 40
    kcost("verify", "receipt.json")


@pytest.mark.parametrize("name", ["turnstile.rs", "untracked.txt"])
def test_dirty_tree_is_refused(kcost, campaign, name):
    with open(campaign.parent / "subject" / name, "a") as file:
        file.write("// not reviewed\n")
    error = kcost("run", campaign, "-o", "receipt.json", status=1).stderr
    assert "dirty" in error and name in error
    assert not (kcost.folder / "receipt.json").exists()


def test_another_commit_is_refused(kcost, campaign):
    subject = campaign.parent / "subject"
    reviewed = git(subject, "rev-parse", "HEAD")
    git(subject, "commit", "-q", "--allow-empty", "-m", "Move on")
    error = kcost("gate", campaign, status=1).stderr
    assert reviewed in error and git(subject, "rev-parse", "HEAD") in error


def test_image_that_fails_its_census_is_refused(kcost, campaign):
    replace(campaign.parent / "subject" / "turnstile.rs", "self.powered == 0 && ", "")
    review(campaign)
    assert "the census differs from receipts/CENSUS.json" in \
        kcost("gate", campaign, status=1).stderr


def test_rules_that_the_abi_cannot_show_are_unchecked(kcost, campaign):
    path = campaign.with_name("turnstile.abi.json")
    abi = json.loads(path.read_text())
    for op in "ATTACH", "DETACH":
        del abi["ops"][op]["outcome"]["digest"]
    del abi["ops"]["RECORD"]
    path.write_text(json.dumps(abi))

    receipt = kcost.receipt("run", campaign, "--no-probes", "--rows", IMAGE)
    for gate in receipt["raw"]["gates"][:2]:
        assert {rule for rule, state in gate["rules"].items() if state != "held"} \
            == {"copy-out", "digest"}
    assert receipt["derived"]["standing"] == "SMOKE"
    assert any("copy-out" in reason for reason in receipt["derived"]["reasons"])
