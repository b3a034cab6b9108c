// SPDX-License-Identifier: MIT OR GPL-2.0-or-later
#include <inttypes.h>

#include "base/document.h"
#include "base/text.h"
#include "lib/error.h"
#include "lib/raw.h"
#include "lib/scope.h"
#include "measure/campaign/driver.h"
#include "measure/campaign/suite.h"

#define RECORD_EXCERPT 32
#define BIT(number) (1U << (number))

/* One build on its way through the suite. */
struct trial {
	const struct build *build;
	int timeout_ms;
	struct link link;
	json_int_t ops;
	unsigned int shown; /* the rules that a comparison has borne out */

	/* Where it is. */
	const char *vector;
	size_t index;
	char action[64];

	json_t *failure;
	enum rule broken;
};

static int differs(struct trial *trial, enum rule rule, const char *field, const char *expected,
		   const char *got)
{
	trial->broken = rule;
	trial->failure = json_pack("{ss sI ss so so}", "vector", trial->vector, "op",
				   (json_int_t)trial->index, "field", field, "expected",
				   text_json(expected), "got", text_json(got));
	return kcost_fail(KCOST_FINDING, "vector %s, op %zu (%s): %s is %s, expected %s",
			  trial->vector, trial->index, trial->action, field, got, expected);
}

/* The text around an offset, as a record can be thousands of characters long. */
static char *excerpt(const GString *record, size_t offset)
{
	size_t start = offset - offset % (RECORD_EXCERPT / 2);

	return g_strdup_printf("%s%.*s%s", start ? "..." : "", RECORD_EXCERPT, record->str + start,
			       start + RECORD_EXCERPT < record->len ? "..." : "");
}

static int compare_record(struct trial *trial, uint64_t context, const GString *before)
{
	g_autoptr(GString) after = g_string_new(NULL);
	size_t offset = 0;

	KCOST_TRY(trial->link.driver->record(&trial->link, context, after));
	if (g_string_equal(before, after))
		return 0;
	while (before->str[offset] == after->str[offset])
		offset++;

	g_autofree char *expected = excerpt(before, offset);
	g_autofree char *got = excerpt(after, offset);

	return differs(trial, RULE_COPY_OUT, "record", expected, got);
}

/* One op: what was due, what came, and which fields could be compared. */
struct step {
	struct op op;
	struct outcome expected, got;
	enum rule deciding; /* the rule that decides whether it is admitted */
	unsigned int compared;
};

static int compare_fields(struct trial *trial, struct step *step, enum outcome_field first,
			  enum outcome_field last)
{
	const enum rule rules[OUTCOME_FIELDS] = {
		step->deciding, step->deciding, RULE_POSSESSION,
		RULE_EVOLUTION, RULE_EVOLUTION, RULE_DIGEST,
	};

	for (enum outcome_field field = first; field <= last; field++) {
		const char *expected = step->expected.fields[field], *got = step->got.fields[field];

		if (!*expected || !*got)
			continue;
		if (strcmp(expected, got) != 0)
			return differs(trial, rules[field], outcome_names[field], expected, got);
		step->compared |= BIT(field);
	}
	return 0;
}

static bool is_admitted(const struct outcome *outcome)
{
	return !strcmp(outcome->fields[OUTCOME_CODE], "0");
}

static bool has_all(unsigned int bits, unsigned int wanted)
{
	return (bits & wanted) == wanted;
}

/* Adds the rules that a step has borne out. A tag on a vector is no evidence by itself. */
static void note_evidence(const struct step *step, unsigned int *shown)
{
	unsigned int refusal = BIT(OUTCOME_CODE);

	if (step->deciding == RULE_POSSESSION)
		refusal |= BIT(OUTCOME_REASON);
	if (!is_admitted(&step->got) && has_all(step->compared, refusal))
		*shown |= BIT(step->deciding);
	if (step->op.detach && is_admitted(&step->got) &&
	    has_all(step->compared, BIT(OUTCOME_GENERATION) | BIT(OUTCOME_TRANSITIONS)))
		*shown |= BIT(RULE_EVOLUTION);
	if (step->compared & BIT(OUTCOME_DIGEST))
		*shown |= BIT(RULE_DIGEST);
}

static int run_op(struct trial *trial, const json_t *entry, bool *attached, unsigned int *shown)
{
	const struct driver *driver = trial->link.driver;
	g_autoptr(GString) before = g_string_new(NULL);
	struct step step = { .deciding = RULE_POSSESSION };
	const struct op *op = &step.op;

	vectors_op(entry, &step.op, &step.expected);
	snprintf(trial->action, sizeof(trial->action),
		 op->detach ? "detach %" PRIu64 " %" PRIu64 : "attach %" PRIu64, op->context,
		 op->gen_at_attach);
	if (!is_admitted(&step.expected)) {
		KCOST_TRY(driver->record(&trial->link, op->context, before));
		if (op->detach && attached[op->context])
			step.deciding = RULE_WRONG_GENERATION;
	}
	KCOST_TRY(driver->step(&trial->link, op, &step.got));
	trial->ops++;

	/* A spoilt record shows in the later fields too, and is their cause, so it comes first. */
	KCOST_TRY(compare_fields(trial, &step, OUTCOME_CODE, OUTCOME_REASON));
	if (is_admitted(&step.got)) {
		attached[op->context] = !op->detach;
	} else if (before->len) {
		KCOST_TRY(compare_record(trial, op->context, before));
		*shown |= BIT(RULE_COPY_OUT);
	}
	KCOST_TRY(compare_fields(trial, &step, OUTCOME_POSSESSION, OUTCOME_DIGEST));
	note_evidence(&step, shown);
	return 0;
}

static int begin(struct trial *trial, uint64_t contexts)
{
	struct link *link = &trial->link;

	if (link->driver && !link->driver->begins_again) {
		KCOST_TRY(link_finish(link));
		link_end(link);
	}
	if (!link->driver) {
		KCOST_TRY(link_start(link, trial->build, NULL, trial->timeout_ms));
		KCOST_TRY(link_release(link));
	}
	return link_begin(link, contexts);
}

static bool can_run(const struct build *build, const json_t *vector)
{
	const struct abi *abi = build->row->abi;

	if (build->row->per_n && integer_at(vector, "contexts") > build->n)
		return false;
	return !abi || abi_variable(&abi->ops[ABI_DETACH].command, "gen_at_attach") ||
	       !has_text(value_at(vector, "rules"), rule_names[RULE_WRONG_GENERATION]);
}

static int run_vector(struct trial *trial, const json_t *vector)
{
	g_autofree bool *attached = g_new0(bool, integer_at(vector, "contexts"));
	const json_t *ops = value_at(vector, "ops"), *entry;
	unsigned int shown = 0;

	trial->vector = text_at(vector, "name");
	KCOST_TRY(begin(trial, integer_at(vector, "contexts")));
	json_array_foreach(ops, trial->index, entry) {
		int status = run_op(trial, entry, attached, &shown);

		if (status == KCOST_SUBJECT_FAILED)
			return kcost_fail(status, "vector %s, op %zu: %s", trial->vector,
					  trial->index, kcost_error());
		KCOST_TRY(status);
	}
	for (enum rule rule = 0; rule < RULES; rule++)
		if (has_text(value_at(vector, "rules"), rule_names[rule]))
			trial->shown |= shown & BIT(rule);
	return 0;
}

static int run_bench(struct trial *trial, const json_t *bench)
{
	json_int_t n = integer_at(bench, "n"), iters = integer_at(bench, "iters");
	g_autofree char *name = g_strdup_printf("bench n=%lld iters=%lld", n, iters);
	const char *expected = text_at(bench, "digest"), *got = trial->link.digest;

	KCOST_TRY(begin(trial, n));
	KCOST_TRY(trial->link.driver->bench(&trial->link, iters));
	if (!*got || !strcmp(got, expected))
		return 0;
	trial->vector = name;
	trial->index = 0;
	g_strlcpy(trial->action, "bench", sizeof(trial->action));
	return differs(trial, RULE_DIGEST, "digest", expected, got);
}

static int run_all(struct trial *trial, const struct campaign *campaign)
{
	const json_t *item;
	size_t i;

	json_array_foreach(value_at(campaign->vectors, "vectors"), i, item)
		if (can_run(trial->build, item))
			KCOST_TRY(run_vector(trial, item));
	if (!trial->ops)
		return kcost_fail(KCOST_SUBJECT_FAILED,
				  "no vector can run on it; add one with fewer contexts, and "
				  "without the rule wrong-generation");
	json_array_foreach(campaign->n, i, item) {
		json_int_t n = json_integer_value(item);
		const json_t *bench = vectors_shortest_bench(campaign->vectors, n);

		if (bench && (!trial->build->row->per_n || n == trial->build->n))
			KCOST_TRY(run_bench(trial, bench));
	}
	return link_finish(&trial->link);
}

/* The suite is thousands of round trips, and waking another CPU for each costs more than the op. */
static int run_all_beside_row(struct trial *trial, const struct campaign *campaign)
{
	cpu_set_t before;

	sched_getaffinity(0, sizeof(before), &before);
	sched_setaffinity(0, sizeof(before), &trial->build->row->cpus);

	int status = run_all(trial, campaign);

	sched_setaffinity(0, sizeof(before), &before);
	return status;
}

/* False where the ABI shows a rule in only one of ATTACH and DETACH. */
static bool both_ops_show(const struct abi *abi, enum rule rule)
{
	static const char *const needed[RULES][2] = {
		[RULE_POSSESSION] = { "reason" },
		[RULE_EVOLUTION] = { "generation", "transitions" },
		[RULE_DIGEST] = { "digest" },
	};

	for (size_t i = 0; abi && i < KCOST_COUNT(needed[rule]) && needed[rule][i]; i++)
		if (!abi_variable(&abi->ops[ABI_ATTACH].outcome, needed[rule][i]) ||
		    !abi_variable(&abi->ops[ABI_DETACH].outcome, needed[rule][i]))
			return false;
	return true;
}

static json_t *judge_rules(const struct trial *trial, bool passed)
{
	json_t *rules = json_object();

	for (enum rule rule = 0; rule < RULES; rule++) {
		bool held = passed && (trial->shown & BIT(rule)) &&
			    both_ops_show(trial->build->row->abi, rule);
		const char *word = held ? "held" : "unchecked";

		json_object_set_new(rules, rule_names[rule],
				    json_string(rule == trial->broken ? "failed" : word));
	}
	return rules;
}

int suite_run(const struct campaign *campaign, const struct build *build, int timeout_ms,
	      json_t *gates)
{
	struct trial trial = { .build = build, .timeout_ms = timeout_ms, .broken = RULES };
	json_int_t begin_ns = kcost_raw_now_ns();
	int status = run_all_beside_row(&trial, campaign);

	link_end(&trial.link);
	if (status == KCOST_SUBJECT_FAILED)
		trial.failure = json_pack("{so}", "error", text_json(kcost_error()));
	else if (status != KCOST_FINDING)
		KCOST_TRY(status);
	json_array_append_new(gates,
			      json_pack("{ss so* ss? sI sI sb sI so so*}", "row", build->row->name,
					"n", build->row->per_n ? json_integer(build->n) : NULL,
					"mutant", build->mutant, "begin_ns", begin_ns, "end_ns",
					(json_int_t)kcost_raw_now_ns(), "passed", status == 0,
					"ops", trial.ops, "rules", judge_rules(&trial, status == 0),
					"failure", trial.failure));
	return status;
}
