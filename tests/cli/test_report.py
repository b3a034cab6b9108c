# SPDX-License-Identifier: MIT OR GPL-2.0-or-later
"""kcost report, on seeded receipts."""
import csv
import io
import os
import pty
import re
import shutil
import subprocess
from html.parser import HTMLParser

import pytest

import seeded
from harness import cell

FORMATS = ["text", "md", "html", "csv"]
HOSTILE = ["<script>alert(1)</script>", "=1+1", "\x1b[2Jclear\nline", '`touch ran`"\'; @0@ %s%n',
           "a|b *c* _d_ [e](f) www.example.org &amp; \\", "1. -2"]
needs_gnuplot = pytest.mark.skipif(not shutil.which("gnuplot"), reason="gnuplot is not installed")


class Page(HTMLParser):
    def __init__(self, markup):
        super().__init__()
        self.tags, self.attributes, self.texts = [], [], []
        self.feed(markup)

    def handle_starttag(self, tag, attributes):
        self.tags.append(tag)
        self.attributes += attributes

    def handle_data(self, data):
        self.texts.append(data.strip())


@pytest.fixture
def report(kcost, tmp_path):
    """Plots take time, so gnuplot is out of reach unless they are asked for."""
    def run(document, form="text", *options, plots=False):
        path = seeded.save(tmp_path / "seeded.json", document)
        return kcost("report", path, "--format", form, *options,
                     env={} if plots else {"PATH": str(tmp_path)}).stdout
    return run


def words(output, form="text"):
    """What a reader sees, on one line."""
    if form == "html":
        output = " ".join(Page(output).texts)
    return " ".join(output.split())


def line_of(output, name):
    (line,) = [line.split() for line in output.splitlines() if line.startswith(f"    {name} ")]
    return line


def records(output):
    return list(csv.DictReader(io.StringIO(output)))


def visible(name):
    return re.sub(r"[\x00-\x1f]", lambda found: f"\\x{ord(found[0]):02x}", name)


def smoke(**options):
    return seeded.make_absent(seeded.campaign(**options), "l1i_miss")


@pytest.mark.parametrize("form", FORMATS)
def test_every_format_carries_standing_subject_domains_and_what_is_not_claimed(report, form):
    seen = words(report(smoke(), form), form)
    for text in ("SMOKE", "seeded-image", "user-domain transition-loop cost", "user plus kernel",
                 "these readings are made up", "Hardware counters are missing: l1i_miss",
                 "from when a row is ready to the end of its loop", "Unexplained: no control"):
        assert text in seen


@pytest.mark.parametrize("options", [(), ("--full",)])
def test_smoke_and_simulated_are_marked_on_every_table(report, options):
    lines = report(seeded.campaign(simulated=True), "md", *options).splitlines()
    captions = [lines[i - 3] for i, line in enumerate(lines) if line.startswith("|--")]
    assert len(captions) >= 4
    assert all("(SMOKE, simulated counters)" in caption for caption in captions)


def test_wide_figures_leave_the_kernel_beside_the_counters(report):
    output = report(seeded.campaign(rows=("image", "r" * 150), sizes=(128,), cost=90, noise=0.01))
    assert re.search(r"n +instructions +branches +cycles +cpu_ns +sys_ns +syscalls +switches +irqs",
                     output)
    assert max(map(len, output.splitlines())) <= 100


@pytest.mark.sanitized
@pytest.mark.parametrize("kind", ["stat", "marginal", "regions", "campaign"])
def test_every_kind_fits_100_columns_and_shows_no_missing_value(report, kind):
    receipt = seeded.assemble(getattr(seeded, kind)(rows=("first", "./second" + " word" * 40)))
    for options in (), ("--full",):
        output = report(receipt, "text", *options)
        assert max(map(len, output.splitlines())) <= 100
        assert not re.search(r"\(null\)|\bnan\b|\binf\b| \n", output)
    assert all(None not in record.values() for record in records(report(receipt, "csv", "--full")))


def test_only_a_linear_cell_shows_a_marginal_and_every_cell_its_medians(report):
    raw = seeded.marginal()
    seeded.set_column(raw, "instructions", lambda run: 5000 + 7.002 * run["iters"])
    seeded.set_column(raw, "branches", lambda run: 1000 * run["scale"] ** 2 + run["repeat"] * 10)
    receipt = seeded.assemble(raw)
    output = report(receipt)
    assert line_of(output, "instructions")[1:] == [
        "LINEAR", "7.00", "±0%", "5,000", "1.41M", "2.81M", "5.61M", "±0%"]
    assert "| 1,405,400 | 2,805,800 | 5,606,600 |" in report(receipt, "md")
    assert line_of(output, "branches")[1:] == ["NONLINEAR", "1,020", "4,020", "16,020", "±2.0%"]
    assert "7.00 ±0% per iteration (user domain); a fixed 5,000 cancelled" in output
    priced = {record["counter"]: float(record["value"])
              for record in records(report(receipt, "csv"))
              if record["statistic"] == "marginal" and record["value"]}
    assert priced == pytest.approx({each["counter"]: each["marginal"]
                                    for each in receipt["derived"]["cells"] if "marginal" in each})
    assert "branches" not in priced


def test_a_campaign_shows_l1_traffic_and_the_medians_of_every_withheld_price(report):
    raw = seeded.add_control(seeded.campaign(rows=("image",), sizes=(8,), noise=0))
    names = ["instructions", "branches", "cycles", "cond_branches", "l1d_miss", "l1i_miss"]
    for i, name in enumerate(names, 1):
        seeded.set_column(raw, name, lambda run: 100 * i * run["scale"] ** 2 + run["repeat"] - 2)
    seeded.set_column(raw, "irqs_user", lambda run: 7)
    seen = words(report(raw))
    for at_k, less in [(100 * i, 0) for i in range(1, 7)] + [(100, 7)]:
        assert f"{at_k - less:,} {4 * at_k - less:,} {16 * at_k - less:,} ±" in seen
    assert re.search(r"n instructions_less_irqs cond_branches l1d_access l1d_miss l1i_miss "
                     r"image 8 NONLINEAR NONLINEAR 85(\.0)? ±0% NONLINEAR NONLINEAR", seen)


def test_marginal_gives_the_kernel_work_and_the_range_of_an_unresolved_time(report):
    raw = seeded.set_column(seeded.marginal(), "syscalls", lambda run: 40 + 2 * run["iters"])
    seeded.set_column(raw, "cpu_ns", lambda run: run["iters"] * (10, 15, 20, 25, 30)[run["repeat"]])
    receipt = seeded.assemble(raw)
    seen = words(report(receipt))
    assert "Kernel work 2 syscalls per iteration" in seen
    found = re.search(r"UNRESOLVED; the data allow ([\d.]+) ns to ([\d.]+) ns per iteration", seen)
    allowed = cell(receipt, "cpu_ns")["range"]
    assert float(found[1]) == pytest.approx(allowed["low"], 0.01)
    assert float(found[2]) == pytest.approx(allowed["high"], 0.01)


@pytest.mark.parametrize("noise", [0, 0.01])
def test_the_headline_says_when_noise_could_explain_a_rejection(report, noise):
    def bent(run):
        return 10**6 * {1: 1, 2: 2.02 + noise * (run["repeat"] - 2), 4: 4}[run["scale"]]

    seen = words(report(seeded.set_column(seeded.marginal(), "cpu_ns", bent)))
    assert "CPU time NONLINEAR" in seen and ("noise alone could" in seen) == bool(noise)


@pytest.mark.parametrize("make", [seeded.marginal, seeded.campaign])
def test_repeats_that_were_cut_short_are_called_planned(report, make):
    raw = make()
    assert "5 repeats" in report(raw) and "planned" not in report(raw)
    raw["interrupted"] = "interrupted by SIGTERM"
    assert "5 repeats planned" in report(raw)


def test_a_region_is_reported_as_one_thread_with_its_windows(report):
    raw = seeded.regions(rows=["parse"])
    raw["columns"]["faults"]["source"] = "rusage"
    seen = words(report(raw))
    assert "this thread, by rusage" in seen and "CPUs busy" not in seen
    assert [record["value"] for record in records(report(raw, "csv", "--full"))
            if record["statistic"] == "windows"] == ["1000"]


def test_medians_that_rise_within_the_noise_are_not_called_no_growth(report):
    raw = seeded.set_column(seeded.marginal(), "switches_voluntary",
                            lambda run: 7 + 11 * run["scale"] + 40 * (run["repeat"] == 0))
    seen = words(report(raw))
    assert "switches_voluntary FLAT 18 29 51" in seen
    assert re.search(r"no growth in syscalls[a-z_, ]*; a rise within the noise in [a-z_, ]*"
                     r"switches_voluntary", seen)
    assert "which can hide a growth" in seen


@pytest.mark.parametrize("make", [seeded.campaign, seeded.marginal])
def test_one_repeat_has_no_spread(report, make):
    assert not re.search(r"±\d", report(make(repeats=1)))


def test_commands_are_ranked_by_measured_costs_alone(report):
    raw = seeded.marginal(rows=("quick", "slow", "curved"), simulated=True)
    seeded.set_column(raw, "cpu_ns", lambda run: 10**6 * run["scale"] ** 2, row="curved")
    seen = words(report(raw))
    assert re.search(r"Ranking by cpu_ns .* 1\.00x quick 2 .* 1\.2\dx slow none NONLINEAR curved",
                     seen)
    assert "Ranking by instructions" not in seen and "never rank rows" in seen


def test_stat_gives_spread_ipc_errors_of_system_time_and_breakdown(report):
    raw = seeded.stat(noise=0, repeats=3)
    raw["sources"]["calibration"].update(syscall_missed_ns=90, syscall_included_ns=20)
    seeded.set_column(raw, "faults", lambda run: 90 + 10 * run["repeat"])
    for run in raw["runs"]:
        run["breakdown"] = {"syscalls": {f"call{i}": {"count": 2, "ns": 100 - i} for i in range(8)},
                            "irqs": {"local timer": {"count": 20, "ns": 4000}}}
    output = report(raw)
    assert line_of(output, "faults")[1:] == ["100", "±10%", "90", "110"]
    assert "2.00 per cycle (IPC)" in output
    assert re.search(r"sys_ns 4 ?\S* us ±0% per syscall: misses 90 ns, includes 20 ns",
                     words(output))
    assert "call0 2 100 ns local timer 20 4.00 us" in words(output)
    assert "3 others 6 282 ns" in words(output)
    assert "call7" in report(raw, "text", "--full")


@pytest.mark.parametrize("small", [3, 1])
def test_a_peak_too_small_to_tell_warns_only_where_it_skews_a_median(report, small):
    raw = seeded.stat(repeats=3)
    raw["columns"]["peak_rss"] = {"domain": "user", "unit": "bytes", "source": "rusage"}
    for run in raw["runs"]:
        run["readings"]["peak_rss"] = None if run["repeat"] < small else 4 << 20
        run["dropped"] = {"peak_rss": "it is too small"} if run["repeat"] < small else {}
    seen = words(report(raw))
    assert ("peak_rss n/a too small to tell" in seen) == (small == 3)
    assert ("peak_rss was dropped" in seen) == (small == 1)


def test_regions_show_their_overhead_without_subtracting_it(report):
    raw = seeded.set_column(seeded.regions(rows=("parse",)), "instructions", lambda run: 500000)
    raw["sources"]["overhead"] = {"instructions": 61}
    assert line_of(report(raw), "instructions")[1:4] == ["500,000", "500", "61"]


def test_absent_columns_are_said_once_and_rusage_is_never_zero(report):
    receipt = seeded.assemble(seeded.make_absent(seeded.stat(), "cycles", "instructions"))
    output = report(receipt)
    assert "instructions, cycles: this host lacks it; use another host" in output
    assert output.count("this host lacks it") == output.count("instructions") == 1
    assert line_of(output, "rusage_sys_ns")[1:] == ["<", "res."]
    assert "below rusage's resolution" in output
    unseen = [record for record in records(report(receipt, "csv", "--full"))
              if record["counter"] in ("rusage_sys_ns", "cycles")
              and record["statistic"] not in ("runs", "rsd")]
    assert len(unseen) > 5 and all(record["note"] and not record["value"] for record in unseen)


def test_the_full_report_names_the_subject_and_each_source(report):
    raw = seeded.campaign()
    raw["sources"]["module"] = {"version": "9.8.7"}
    seen = words(report(raw, "text", "--full"))
    for text in ("78 of 78 witnesses held", f"Measured commit {seeded.COMMIT}", "version 9.8.7",
                 'Measured features {"image": []}', "9 of 9 mutants were caught",
                 "syscalls kernel count probes", "digest differs at op 3 of refusal"):
        assert text in seen


def test_full_csv_holds_every_reading(report):
    raw = seeded.campaign()
    found = [(record["row"], int(record["n"]), int(record["scale"]), int(record["value"]))
             for record in records(report(raw, "csv", "--full"))
             if (record["table"], record["counter"]) == ("run", "cycles")]
    assert found == [(run["row"], run["n"], run["scale"], run["readings"]["cycles"])
                     for run in raw["runs"]]


@pytest.fixture(scope="module", params=["campaign", "marginal"])
def hostile(request):
    if request.param == "marginal":
        raw = seeded.marginal(rows=HOSTILE)
    else:
        raw = seeded.campaign(rows=HOSTILE, sizes=(1,))
        raw["campaign"]["file"].update(name=HOSTILE[0], not_claimed=HOSTILE)
    raw["host"]["cpu_model"] = "".join(HOSTILE)
    kept = ("cpu_ns", "irqs")
    return seeded.assemble(seeded.make_absent(raw, *(set(raw["columns"]) - set(kept))))


@pytest.mark.sanitized
def test_names_stay_text_on_a_terminal_and_in_a_spreadsheet(report, hostile):
    output = report(hostile, "text", "--full")
    assert "\x1b" not in output and all(visible(name) in output for name in HOSTILE)
    table = records(report(hostile, "csv"))
    assert {record["row"] for record in table} == {
        "", "'=1+1", *(visible(name) for name in HOSTILE if name != "=1+1")}
    assert not any(text.startswith(tuple("=+-@")) for record in table
                   for key, text in record.items() if key != "value")


def test_names_stay_text_in_markdown(report, hostile):
    if not shutil.which("cmark-gfm"):
        pytest.skip("cmark-gfm is not installed")
    page = Page(subprocess.run(
        ["cmark-gfm", "--unsafe", "-e", "table", "-e", "autolink", "-e", "strikethrough"],
        input=report(hostile, "md", "--full"), capture_output=True, text=True, check=True).stdout)
    assert set(page.tags) == {"h1", "h2", "p", "ul", "li", "strong", "table", "thead", "tbody",
                              "tr", "th", "td"}
    assert {visible(name) for name in HOSTILE} <= set(page.texts)


@needs_gnuplot
@pytest.mark.sanitized
def test_names_stay_text_in_the_page_and_its_plots(report, hostile, tmp_path):
    page = Page(report(hostile, "html", plots=True))
    assert "svg" in page.tags and "script" not in page.tags
    assert {visible(name) for name in HOSTILE} <= set(page.texts)
    assert not (tmp_path / "ran").exists()


@needs_gnuplot
def test_the_page_stands_alone_and_has_its_plots(report):
    raw = seeded.add_control(seeded.campaign(rows=("image",)))
    output = report(raw, "html", plots=True)
    page = Page(output)
    assert "left out" not in output
    for text in ("instructions per transition", "ns per window at K", "4K", "n = 8: LINEAR",
                 "slope 0", "slope 1"):
        assert text in page.texts
    ids = [value for name, value in page.attributes if name == "id"]
    links = {value for name, value in page.attributes if name.endswith(("href", "src"))}
    assert len(ids) == len(set(ids)) and links <= {f"#{name}" for name in ids}


def test_without_gnuplot_the_page_says_so(report):
    output = report(seeded.marginal(), "html")
    assert "<svg" not in output and "<table>" in output
    assert "plots are left out" in output and "gnuplot-nox" in output


@pytest.mark.parametrize("form", FORMATS)
def test_a_figure_that_fails_verification_is_not_printed(kcost, tmp_path, form):
    receipt = seeded.assemble(seeded.marginal())
    cell(receipt, "cycles")["marginal"] *= 0.9
    done = kcost("report", seeded.save(tmp_path / "forged.json", receipt), "-f", form, status=1)
    assert done.stdout == "" and "derived.cells" in done.stderr


@pytest.mark.sanitized
def test_output_takes_its_format_from_the_name_and_spares_the_receipt(kcost, tmp_path):
    path = seeded.save(tmp_path / "r.json", seeded.stat())
    before = path.read_text()
    assert kcost("report", path, "-o", "r.csv").stdout == ""
    assert (tmp_path / "r.csv").read_text() == kcost("report", path, "-f", "csv").stdout
    (tmp_path / "link").symlink_to(path)
    assert "is an input" in kcost("report", path, "-o", "link", status=2).stderr
    assert path.read_text() == before
    assert "text, md, html or csv" in kcost("report", path, "-f", "pdf", status=2).stderr
    assert "no/such" in kcost("report", path, "-o", "no/such", status=2).stderr


@pytest.mark.parametrize("no_color, coloured", [("", True), ("1", False)])
def test_colour_is_for_terminals_that_want_it(kcost, tmp_path, no_color, coloured):
    path = seeded.save(tmp_path / "r.json", seeded.stat(repeats=1))
    reader, writer = pty.openpty()
    with subprocess.Popen(kcost.command("report", path), stdout=writer,
                          env={**os.environ, "TERM": "xterm", "NO_COLOR": no_color}) as process:
        os.close(writer)
        first = os.read(reader, 65536)
    os.close(reader)
    assert process.returncode == 0 and (b"\x1b[" in first) == coloured
    assert "\x1b" not in kcost("report", path, env={"TERM": "xterm"}).stdout
