// SPDX-License-Identifier: MIT OR GPL-2.0-or-later
#include <math.h>
#include <string.h>

#include "base/document.h"
#include "base/text.h"
#include "lib/scope.h"
#include "receipt/derive.h"
#include "receipt/emulation.h"
#include "receipt/faults.h"
#include "receipt/series.h"

#define MOST_SLOWDOWN 0.03

static const struct {
	const char *flag, *meaning;
} flag_meanings[] = {
	{ "setuid", "the subject changed its privileges, which detaches perf_event's counters" },
	{ "forked", "the subject forked, and the module does not follow children" },
	{ "smi", "firmware took an interrupt that the kernel cannot see" },
	{ "mixed-cores", "it ran on more than one type of core" },
	{ "left-processes", "processes outlived the command, and kcost ended them" },
	{ "late-processes",
	  "processes ran on briefly after the command, and that work is not counted" },
};

void note_add(json_t *derived, const char *code, const struct ledger_row *row, const char *format,
	      ...)
{
	g_autofree char *text = TEXT_FORMATTED(format);
	json_array_append_new(json_object_get(derived, "notes"),
			      json_pack("{sssO*so}", "code", code, "row",
					row ? json_object_get(row->json, "name") : NULL, "text",
					text_json(text)));
}

static void note_state(const struct ledger_row *row, json_t *derived)
{
	const char *version = text_at(row->json, "toolchain.version");
	size_t failed = 0;

	if (value_at(row->json, "skipped"))
		note_add(derived, "skipped", row, "Skipped: %s", text_at(row->json, "skipped"));
	if (value_at(row->json, "error"))
		note_add(derived, "error", row, "Failed, so it is not priced: %s",
			 text_at(row->json, "error"));
	if (version && row->declared && !toolchain_is_expected(row))
		note_add(derived, "toolchain", row,
			 "Built by \"%s\", where the campaign expects \"%s\".", version,
			 text_at(row->declared, "toolchain.expected"));
	if (row->declared && row->runs->len && !gives_digests(row))
		note_add(derived, "no-digest", row,
			 "Its BENCH returns no digest, so none shows that its timed runs did the "
			 "work.");
	LEDGER_RUNS(run, row->runs)
		failed += integer_at(run->json, "exit") != 0;
	if (failed && !value_at(row->json, "error"))
		note_add(derived, "exit", row, "The command failed in %zu of %u runs.", failed,
			 row->runs->len);
}

static void note_lone_digest(const struct ledger *ledger, const struct ledger_row *row,
			     json_t *derived)
{
	size_t unlisted = 0;

	LEDGER_RUNS(run, row->runs)
		unlisted += text_at(run->json, "digest") && !text_at(run->json, "expected_digest");
	if (!unlisted || row_is_out(row->json))
		return;
	LEDGER_EACH(other, ledger->rows, ledger->row_count)
		if (other != row && !row_is_out(other->json) && gives_digests(other))
			return;
	note_add(derived, "lone-digest", row,
		 "Neither the vector file nor another row has a digest for %zu of its %u runs, "
		 "so nothing shows that they did the work.",
		 unlisted, row->runs->len);
}

static void note_lost(const struct ledger_row *row, json_t *derived)
{
	double lost = 0;

	LEDGER_RUNS(run, row->runs)
		lost += integer_at(run->json, "lost");
	if (lost > 0)
		note_add(derived, "lost", row,
			 "The probes lost events (%.0f), so their counts are lower bounds.", lost);
}

static void note_column(const struct ledger *ledger, const struct ledger_row *row,
			const struct ledger_column *column, json_t *derived)
{
	size_t disagreeing = 0, dropped = 0;
	const char *why = NULL;

	LEDGER_RUNS(run, row->runs) {
		const json_t *reason =
			json_object_get(json_object_get(run->json, "dropped"), column->name);

		disagreeing += witness_disagrees(run, column);
		dropped += reason != NULL;
		why = why ?: json_string_value(reason);
	}
	if (disagreeing)
		note_add(derived, "disagreement", row,
			 "The two sources of %s disagree in %zu of %u runs.", column->name,
			 disagreeing, row->runs->len);
	/* Every small command loses this one, so only its line in the table says why. */
	if (dropped == row->runs->len && !ledger->scaled && !strcmp(column->name, "peak_rss"))
		return;
	if (dropped)
		note_add(derived, "dropped", row, "%s was dropped in %zu of %u runs: %s",
			 column->name, dropped, row->runs->len, why);
}

/* A window opens inside a syscall, whose return it sees but not its entry. */
static void note_returns(const struct ledger_row *row, json_t *derived)
{
	double total = 0;

	LEDGER_RUNS(run, row->runs) {
		double excess = run_reading(run, "user_returns") - run_reading(run, "syscalls") -
				run_reading(run, "faults_user") - run_reading(run, "irqs_user") -
				run_windows(run);

		if (excess > 0 && !integer_at(run->json, "lost"))
			total += excess;
	}
	if (total > 0)
		note_add(derived, "unexplained-returns", row,
			 "Returns to user mode that no syscall, fault or traced "
			 "interrupt explains: %.0f. New threads and interrupts without "
			 "a tracepoint cause them.",
			 total);
}

static const char *flag_meaning(const char *flag)
{
	for (size_t i = 0; i < KCOST_COUNT(flag_meanings); i++)
		if (!strcmp(flag_meanings[i].flag, flag))
			return flag_meanings[i].meaning;
	return "treat their readings with care";
}

static void note_flags(const struct ledger_row *row, json_t *derived)
{
	json_auto_t *counts = json_object();
	json_t *flag;
	size_t i;

	LEDGER_RUNS(run, row->runs) {
		json_array_foreach(json_object_get(run->json, "flags"), i, flag) {
			const char *word = json_string_value(flag);

			json_object_set_new(
				counts, word,
				json_integer(json_integer_value(json_object_get(counts, word)) +
					     1));
		}
	}

	g_autofree const char **words = sorted_keys(counts);

	for (const char **word = words; *word; word++)
		note_add(derived, "flag", row, "Flagged %s in %lld of %u runs: %s.", *word,
			 json_integer_value(json_object_get(counts, *word)), row->runs->len,
			 flag_meaning(*word));
}

static void note_slowdown(const struct ledger *ledger, const struct ledger_row *row,
			  json_t *derived)
{
	double each_ns = number_at(ledger->raw, "sources.calibration.syscall_added_ns");
	double added = 0, spent = 0;

	LEDGER_RUNS(run, row->runs) {
		double syscalls = run_reading(run, "syscalls"), cpu = run_reading(run, "cpu_ns");

		if (!isnan(syscalls + cpu)) {
			added += syscalls * each_ns;
			spent += cpu;
		}
	}
	if (spent > 0 && added > MOST_SLOWDOWN * spent)
		note_add(derived, "probe-slowdown", row,
			 "Timing every syscall took about %.0f %% of its CPU time (%.0f ns each), "
			 "besides what the probes add to switches and faults.",
			 fmin(100, 100 * added / spent), each_ns);
}

/* The most that a column's median gains from K to 4K in any of the row's cells; NaN if unknown. */
static double most_growth(const struct ledger *ledger, const struct ledger_row *row,
			  const char *name)
{
	const struct ledger_column *column = ledger_column(ledger, name);
	double most = NAN;

	for (size_t i = 0; column && i < row->cells->len; i++) {
		struct linearity judged = series_judge(ledger, row->cells->pdata[i], column);

		if (judged.verdict == VERDICT_NOT_MEASURED)
			return NAN;
		most = fmax(most, judged.points[2].median - judged.points[0].median);
	}
	return most;
}

/* The method calls the user domain complete for the subject, which is true only without these. */
static void note_kernel_work(const struct ledger *ledger, const struct ledger_row *row,
			     json_t *derived)
{
	double syscalls = most_growth(ledger, row, "syscalls");
	double faults = most_growth(ledger, row, "faults");

	if (syscalls > 2 || faults > 2)
		note_add(derived, "kernel-work", row,
			 "The subject's path is not free of kernel work: its %s grow with the "
			 "transitions.",
			 syscalls > 2 ? "syscalls" : "page faults");
	else if (isnan(syscalls + faults))
		note_add(derived, "kernel-unknown", row,
			 "Whether the subject's path is free of kernel work is unknown: "
			 "syscalls and page faults were not both measured.");
	else
		note_add(derived, "kernel-free", row,
			 "The subject's path is free of kernel work: neither syscalls "
			 "nor page faults grow with the transitions.");
}

void derive_notes(const struct ledger *ledger, json_t *derived)
{
	if (is_emulated(ledger->raw))
		note_add(derived, "emulated", NULL,
			 "The CPU is emulated by QEMU: no count or time here is that of hardware.");
	if (value_at(ledger->raw, "interrupted"))
		note_add(derived, "interrupted", NULL, "Cut short: %s",
			 text_at(ledger->raw, "interrupted"));
	LEDGER_EACH(row, ledger->rows, ledger->row_count) {
		note_state(row, derived);
		note_lone_digest(ledger, row, derived);
		note_lost(row, derived);
		LEDGER_COLUMNS(column, ledger)
			note_column(ledger, row, column, derived);
		note_returns(row, derived);
		note_flags(row, derived);
		note_slowdown(ledger, row, derived);
		if (value_at(row->declared, "image") && row->runs->len)
			note_kernel_work(ledger, row, derived);
	}
}
