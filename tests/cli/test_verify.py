# SPDX-License-Identifier: MIT OR GPL-2.0-or-later
import json
import random
import re
import subprocess

import jsonschema
import pytest

import seeded
from harness import BUILD, NOBODY, ROOT, Kcost, cell
from seeded import assemble, save

SHIPPED = sorted((ROOT / "receipts").glob("*.json"))
SCHEMA = ROOT / "docs/receipt.schema.json"
DD = ["dd", "if=/dev/zero", "of=/dev/null", "bs=1", "status=none"]
LIVE = {
    "stat": ["stat", "-r", "3", "--", *DD, "count=100"],
    "marginal": ["marginal", "-r", "5", "--iters", "500", "--", *DD, "count={iters}"],
    "campaign": ["run", "--rows", "ref-c", "--n", "8"],
    "control": ["control"],
}


@pytest.fixture(scope="module", params=[*LIVE, "regions", *SHIPPED],
                ids=lambda p: getattr(p, "name", p))
def real(request, tmp_path_factory):
    """The path of each receipt that ships, and of a new one of each kind."""
    if request.param in SHIPPED:
        return request.param
    kcost = Kcost(BUILD, tmp_path_factory.mktemp("live"))
    path = kcost.folder / "receipt.json"
    if request.param == "regions":
        subprocess.run([BUILD / "tests/tools/save_regions", path], check=True)
    else:
        kcost.receipt(*LIVE[request.param], status=None)
    return path


def falsifiers(output):
    return {int(n): state for n, state in re.findall(r"^F-KC-(\d) +([a-z ]+):", output, re.M)}


def test_real_receipts_verify_and_fit_the_schema(kcost, real):
    output = kcost("verify", real).stdout
    assert "internally sound" in output and list(falsifiers(output)) == [1, 2, 3, 4, 5, 6]
    jsonschema.validate(json.loads(real.read_text()), json.loads(SCHEMA.read_text()))


def test_the_schema_is_current_and_allows_a_marginal_only_where_linear():
    assert subprocess.check_output(BUILD / "tests/tools/schema", text=True) == SCHEMA.read_text(), \
        "run `make schema`"
    validator = jsonschema.Draft202012Validator(json.loads(SCHEMA.read_text()))
    for raw in seeded.regions(), seeded.add_control(seeded.campaign()), seeded.marginal(rows="ab"):
        receipt = assemble(raw)
        validator.validate(receipt)
    cell(receipt, "faults", "a")["marginal"] = 0
    assert not validator.is_valid(receipt)


def test_every_change_to_a_derived_value_or_the_runs_is_rejected(real):
    done = subprocess.run([BUILD / "tests/tools/tamper", real], capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    assert int(done.stdout) > 10


@pytest.mark.sanitized
def test_a_changed_figure_is_named_and_never_reported_or_compared(kcost, tmp_path):
    receipt = assemble(seeded.marginal())
    good = save(tmp_path / "good.json", receipt)
    place = receipt["derived"]["cells"].index(cell(receipt, "cycles"))
    cell(receipt, "cycles")["marginal"] *= 1 + 1e-11
    kcost("verify", save(tmp_path / "close.json", receipt))
    cell(receipt, "cycles")["marginal"] *= 1 + 1e-8
    bad = save(tmp_path / "bad.json", receipt)
    output = kcost("verify", bad, status=1).stdout
    assert f"derived.cells[{place}].marginal" in output and "NOT SOUND" in output
    assert kcost("report", bad, status=1).stdout == ""
    assert kcost("compare", good, bad, status=2).stdout == ""


def swap_runs(raw):
    raw["runs"][3], raw["runs"][4] = raw["runs"][4], raw["runs"][3]


def wrong_digest_unlisted(raw):
    del raw["runs"][-1]["expected_digest"]
    raw["runs"][-1]["digest"] = "bad"


def without_digests(raw, row):
    for run in raw["runs"]:
        if run["row"] == row:
            del run["digest"], run["expected_digest"]
    return raw


INCONSISTENCIES = {
    "14 of its 15 runs": lambda raw: raw["runs"].pop(7),
    "same place in the schedule": lambda raw: raw["runs"].append(raw["runs"][0]),
    "no such run": lambda raw: raw["runs"][2].update(repeat=5),
    "raw.runs[2].iters": lambda raw: raw["runs"][2].update(iters=7),
    "raw.cells[0].units": lambda raw: raw["cells"][0].update(units=409600),
    "raw.runs[4].begin_ns": swap_runs,
    "raw.runs[2].end_ns": lambda raw: raw["runs"][2].update(end_ns=5),
    "raw.runs[2].readings.wall_ns": lambda raw: raw["runs"][2]["readings"].update(wall_ns=7),
    "raw.runs[2].digest: is missing": lambda raw: raw["runs"][2].pop("digest"),
    "though its row gives them": lambda raw: without_digests(raw, "go"),
    "has 2 points, not 3": lambda raw: raw["footprint"].pop(4),
    "raw.runs[2].exit": lambda raw: raw["runs"][2].update(exit=1),
    "the vector file lists": lambda raw: raw["runs"][2].update(digest="bad"),
    "did the same work": wrong_digest_unlisted,
    "raw.runs[2].groups[0]": lambda raw: raw["runs"][2].update(
        groups=[{"columns": ["cycles"], "enabled_ns": 100, "running_ns": 60}]),
    "though it was dropped": lambda raw: raw["runs"][2].update(dropped={"cycles": "multiplexed"}),
    "raw.columns lacks it": lambda raw: raw["runs"][2]["readings"].update(other=1),
    "raw.counters": lambda raw: raw.update(seeded.campaign(simulated=True), counters="measured"),
    "raw.runs[2].witness.irqs": lambda raw: raw["runs"][2].update(witness={"irqs": 500}),
}


@pytest.mark.parametrize("fault", INCONSISTENCIES)
def test_inconsistent_readings_are_named_even_when_derived_again(kcost, tmp_path, fault):
    raw = seeded.campaign()
    INCONSISTENCIES[fault](raw)
    output = kcost("verify", save(tmp_path / "r.json", raw), status=1).stdout
    assert fault in output and "NOT SOUND" in output and "all follow from raw" in output


def test_an_image_with_no_digest_is_sound_and_says_so(kcost, tmp_path):
    receipt = assemble(without_digests(seeded.campaign(), "image"))
    kcost("verify", save(tmp_path / "r.json", receipt))
    assert [note["row"] for note in receipt["derived"]["notes"]
            if note["code"] == "no-digest"] == ["image"]


def test_kernel_work_labelled_as_the_users_violates_f_kc_5(kcost, tmp_path):
    raw = seeded.campaign()
    raw["columns"]["irq_ns"]["domain"] = "user"
    output = kcost("verify", save(tmp_path / "r.json", raw), status=1).stdout
    assert falsifiers(output)[5] == "violated"


def violate(number):
    raw = seeded.set_column(seeded.campaign(), "cycles", lambda run: 10**6 * run["scale"]**2)
    if number == 1:
        next(gate for gate in raw["gates"] if gate["mutant"])["passed"] = True
    if number == 2:
        raw["campaign"]["file"]["rows"][0]["image"]["features"] = ["unreviewed"]
    if number == 4:
        raw["campaign"]["file"]["rows"].pop()
    if number == 5:
        raw["columns"]["rusage_sys_ns"]["why"] = "it was not read"
    receipt = assemble(raw)
    if number == 3:
        cell(receipt, "cycles", "c", 8)["marginal"] = 14.6
    if number == 6:
        receipt["derived"]["fkc6"] = {"position": "control", "sentence": "The iret retires."}
    return receipt


@pytest.mark.sanitized
@pytest.mark.parametrize("number", range(1, 7))
def test_each_falsifier_is_violated_alone_and_named(kcost, tmp_path, number):
    output = kcost("verify", save(tmp_path / "r.json", violate(number)), status=1).stdout
    assert [n for n, state in falsifiers(output).items() if state == "violated"] == [number]
    assert re.search(rf"^F-KC-{number} +violated: (raw|derived)\.", output, re.M)
    assert "ADMITTED" not in re.search("^Standing.*", output, re.M)[0]


def test_a_counter_labelled_with_another_domain_violates_f_kc_5(kcost, tmp_path):
    raw = seeded.campaign()
    raw["columns"]["cycles"]["domain"] = "both"
    assert falsifiers(kcost("verify", save(tmp_path / "r.json", raw), status=1).stdout)[5] \
        == "violated"


def test_holds_is_never_said_of_what_cannot_be_seen(kcost, tmp_path):
    raw = seeded.campaign()
    assert falsifiers(kcost("verify", save(tmp_path / "r.json", raw)).stdout) == {
        1: "holds", 2: "holds", 3: "holds", 4: "not checkable", 5: "holds", 6: "holds"}
    raw["campaign"]["file"]["vendor_citation"] = {
        "document": "The Manual", "revision": "7", "section": "1.2", "cpu_model": "Seeded CPU"}
    for gate in raw["gates"]:
        gate["rules"]["copy-out"] = "unchecked"
    output = kcost("verify", save(tmp_path / "r.json", raw)).stdout
    assert falsifiers(output)[1] == falsifiers(output)[6] == "not checkable"
    assert "The Manual" in output


def test_an_auditor_needs_no_privilege_and_no_other_program(open_kcost):
    path = save(open_kcost.folder / "r.json", seeded.campaign())
    open_kcost("verify", path, user=NOBODY, env={"PATH": "/nonexistent"})


def test_a_regions_receipt_is_derived_on_load_and_is_checked_for_runs(kcost, tmp_path):
    raw = seeded.regions()
    kcost("verify", save(tmp_path / "r.json", {"format": 1, "raw": raw}))
    raw["runs"].pop()
    kcost("verify", save(tmp_path / "r.json", {"format": 1, "raw": raw}), status=1)


def test_a_name_with_a_terminal_escape_stays_text(kcost, tmp_path):
    raw = seeded.campaign(rows=["image", "\x1b[2J\nF-KC-9     holds: x"])
    path = save(tmp_path / "r.json", raw)
    assert "\x1b" not in kcost("compare", path, path).stdout
    raw["runs"] = [run for run in raw["runs"] if run["repeat"]]
    output = kcost("verify", save(path, raw), status=1).stdout
    assert "\\x1b[2J" in output and "\x1b" not in output and 9 not in falsifiers(output)


def shuffled(value, rng):
    if isinstance(value, dict):
        return {key: shuffled(value[key], rng) for key in rng.sample(list(value), len(value))}
    if isinstance(value, list):
        return [shuffled(item, rng) for item in value]
    return float(value) if type(value) is int else value


def reformatted(text):
    yield subprocess.check_output(["jq", "-S", "."], input=text.encode())
    yield json.dumps(shuffled(json.loads(text), random.Random(1)), indent="\t").encode()
    yield b"\xef\xbb\xbf" + json.dumps(json.loads(text), indent=1).replace("\n", "\r\n").encode()


def make_key(folder, name):
    subprocess.run(["ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", folder / name], check=True)
    (folder / f"{name}.signers").write_text(f"{name} {(folder / f'{name}.pub').read_text()}")
    return folder / name


def check_reformatting(kcost, original):
    path = kcost.folder / "signed.json"
    kcost("sign", original, "--key", make_key(kcost.folder, "operator"), "-o", path)
    expected = kcost("verify", path, "--allowed-signers", "operator.signers").stdout
    assert "good, by operator" in expected
    for content in list(reformatted(path.read_text())):
        path.write_bytes(content)
        assert kcost("verify", path, "--allowed-signers", "operator.signers").stdout == expected


def test_reformatting_changes_no_verdict_and_breaks_no_signature(kcost, real):
    check_reformatting(kcost, real)


def test_large_numbers_and_any_text_survive_reformatting(kcost, tmp_path):
    raw = seeded.add_control(seeded.campaign(rows=["é/😀\x1f\x7f", "c"]))
    raw["host"].update(round=10**15, largest=2**53 - 1)
    check_reformatting(kcost, save(tmp_path / "r.json", raw))


@pytest.mark.sanitized
def test_a_signature_catches_a_consistent_forgery_and_a_stranger(kcost, tmp_path):
    path = save(tmp_path / "r.json", seeded.stat())
    key, stranger = make_key(tmp_path, "operator"), make_key(tmp_path, "stranger")
    check = ["verify", path, "--allowed-signers", "operator.signers"]
    assert "there is none" in kcost(*check, status=1).stdout
    kcost("sign", path, "--key", stranger)
    assert "does not allow the key" in kcost(*check, status=1).stdout
    assert "anyone may own" in kcost("verify", path).stdout
    assert "signed already" in kcost("sign", path, "--key", key, status=2).stderr
    kcost("sign", path, "--key", key, "--replace")
    signers = tmp_path / "operator.signers"
    signers.write_bytes(b"\xef\xbb\xbf" + signers.read_bytes().replace(b"\n", b"\r\n"))
    assert "good, by operator\n" in kcost(*check).stdout
    signature = json.loads(path.read_text())["signature"]
    save(path, {**assemble(seeded.stat(cost=0.5)), "signature": signature})
    assert "does not fit raw" in kcost(*check, status=1).stdout
    kcost("verify", path, status=1)


def test_ssh_keygen_alone_can_check_a_signature(kcost, tmp_path):
    path = save(tmp_path / "r.json", seeded.stat())
    kcost("sign", path, "--key", make_key(tmp_path, "operator"))
    subprocess.run("jq -r .signature r.json >r.sig && jq -cjS .raw r.json | ssh-keygen -Y verify"
                   " -f operator.signers -I operator -n kcost-receipt -s r.sig",
                   shell=True, check=True, cwd=tmp_path)


def test_signing_never_replaces_the_public_key(kcost, tmp_path):
    path, key = save(tmp_path / "r.json", seeded.stat()), make_key(tmp_path, "k")
    assert "k.pub is an input" in kcost("sign", path, "--key", key, "-o", "k.pub", status=2).stderr


def test_a_failed_signing_leaves_the_receipt_alone(kcost, tmp_path):
    path = save(tmp_path / "r.json", seeded.stat())
    before = path.read_bytes()
    assert "no-key" in kcost("sign", path, "--key", "no-key", status=2).stderr
    assert path.read_bytes() == before


def edited(edit):
    def content():
        receipt = assemble(seeded.marginal())
        edit(receipt)
        return json.dumps(receipt)
    return content


BAD_FILES = {
    "is empty": lambda: "",
    "cut short": lambda: json.dumps(assemble(seeded.stat()))[:4000].rsplit(",", 1)[0],
    "nests so deeply": lambda: "[" * 100000,
    "not a receipt": lambda: "[1]",
    "strict JSON": edited(lambda r: r["derived"]["cells"][0].update(marginal=float("nan"))),
    "raw.runs must be an array": edited(lambda r: r["raw"].update(runs="none")),
    "readings.cycles must be": edited(lambda r: r["raw"]["runs"][0]["readings"].update(cycles=.5)),
    "the most is": edited(lambda r: r["raw"]["runs"][0]["readings"].update(cycles=2**53)),
    "format is 2": edited(lambda r: r.update(format=2, raw=[])),
    "raw.tool.method is 2": edited(lambda r: r["raw"]["tool"].update(method=2)),
    "\"derived\" is missing": edited(lambda r: r.pop("derived")),
    "unknown key": edited(lambda r: r.update(claim="fast")),
    "over the limit": lambda: None,
}


@pytest.mark.sanitized
@pytest.mark.parametrize("message", BAD_FILES)
def test_a_bad_file_gets_status_2_and_one_clear_line(kcost, tmp_path, message):
    content = BAD_FILES[message]()
    with open(tmp_path / "bad.json", "w") as file:
        file.truncate(2**30) if content is None else file.write(content)
    for command in ["verify"], ["report"], ["compare", "bad.json"]:
        done = kcost(*command, "bad.json", status=2)
        (line,) = done.stderr.splitlines()
        assert "bad.json" in line and message in line and not done.stdout


@pytest.mark.sanitized
def test_damaged_receipts_never_crash_their_readers(build, tmp_path):
    raws = [seeded.add_control(seeded.campaign(rows=["image", "c"], sizes=[8])), seeded.stat(),
            seeded.marginal(rows="ab", simulated=True), seeded.regions()]
    paths = [save(tmp_path / f"{i}.json", raw) for i, raw in enumerate(raws)]
    done = subprocess.run([build / "tests/tools/fuzz_receipts", "1", "150", *paths],
                          capture_output=True, text=True, env={"PATH": "/nonexistent"})
    assert done.returncode == 0, done.stderr
    assert min(json.loads(done.stdout).values()) > 20
