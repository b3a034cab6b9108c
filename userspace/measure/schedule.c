// SPDX-License-Identifier: MIT OR GPL-2.0-or-later
#include "measure/schedule.h"

#include <glib.h>
#include <gsl/gsl_randist.h>

#include "base/document.h"
#include "base/text.h"
#include "lib/error.h"
#include "lib/scope.h"
#include "measure/stop.h"
#include "receipt/ledger.h"

G_DEFINE_AUTOPTR_CLEANUP_FUNC(gsl_rng, gsl_rng_free)

/* One cell in one pass: its scales run back to back. */
struct triple {
	const json_t *cell;
	size_t pass;
};

struct runner {
	json_t *raw;
	const struct schedule_hooks *hooks;
	const json_t *passes;
	gsl_rng *random;
	size_t done, total;
};

void schedule_declare(json_t *raw, int repeats, int passes)
{
	json_t *list = json_array();

	for (int pass = 0; pass < passes; pass++)
		json_array_append_new(list, json_pack("{s:i}", "repeats", repeats));
	json_object_set_new(raw, "schedule",
			    json_pack("{s:I, s:[i,i,i], s:o}", "seed", (json_int_t)arc4random(),
				      "scales", 1, 2, 4, "passes", list));
}

static json_t *row_of(const struct runner *runner, const json_t *cell)
{
	return find_by_text(value_at(runner->raw, "rows"), "name", text_at(cell, "row"));
}

static int run_once(struct runner *runner, const struct triple *triple, int repeat, int scale)
{
	json_t *row = row_of(runner, triple->cell);
	bool simulated = true_at(json_array_get(runner->passes, triple->pass), "simulated");

	KCOST_TRY(stop_check());
	if (row_is_out(row))
		return 0;

	json_auto_t *run =
		json_pack("{s:O, s:O, s:i, s:i, s:i, s:I}", "row", value_at(row, "name"), "n",
			  value_at(triple->cell, "n"), "pass", (int)triple->pass, "repeat", repeat,
			  "scale", scale, "iters", integer_at(triple->cell, "iters") * scale);
	int status = runner->hooks->measure(runner->hooks->context, run, simulated);

	if (status == KCOST_SUBJECT_FAILED) {
		/* A subject that died of the same Ctrl-C as kcost has not failed. */
		KCOST_TRY(stop_check());
		return json_object_set_new(row, "error", text_json(kcost_error()));
	}
	return status ? status : json_array_append(array_under(runner->raw, "runs"), run);
}

static int run_triple(struct runner *runner, const struct triple *triple, int repeat)
{
	const json_t *scales = value_at(runner->raw, "schedule.scales");
	size_t count = json_array_size(scales);
	g_autofree int *order = g_new(int, count);

	for (size_t i = 0; i < count; i++)
		order[i] = json_integer_value(json_array_get(scales, i));
	gsl_ran_shuffle(runner->random, order, count, sizeof(*order));
	for (size_t i = 0; i < count; i++) {
		KCOST_TRY(run_once(runner, triple, repeat, order[i]));
		if (runner->hooks->progress)
			runner->hooks->progress(++runner->done, runner->total);
	}
	return 0;
}

static GArray *triples_of(const struct runner *runner, int repeat)
{
	GArray *triples = g_array_new(FALSE, FALSE, sizeof(struct triple));
	const json_t *cells = value_at(runner->raw, "cells");
	struct triple triple;
	const json_t *pass;
	size_t i;

	json_array_foreach(runner->passes, triple.pass, pass)
		json_array_foreach(cells, i, triple.cell)
			if (repeat < integer_at(pass, "repeats"))
				g_array_append_val(triples, triple);
	return triples;
}

static int between_repeats(const struct runner *runner)
{
	const struct schedule_hooks *hooks = runner->hooks;

	return hooks->between_repeats ? hooks->between_repeats(hooks->context) : 0;
}

/* Shuffled within each repeat, so that drift falls on every cell alike. */
static int run_repeats(struct runner *runner)
{
	for (int repeat = 0;; repeat++) {
		g_autoptr(GArray) triples = triples_of(runner, repeat);

		KCOST_TRY(between_repeats(runner));
		if (!triples->len)
			return 0;
		gsl_ran_shuffle(runner->random, triples->data, triples->len, sizeof(struct triple));
		for (size_t i = 0; i < triples->len; i++)
			KCOST_TRY(run_triple(runner, &g_array_index(triples, struct triple, i),
					     repeat));
	}
}

int schedule_run(json_t *raw, const struct schedule_hooks *hooks)
{
	g_autoptr(gsl_rng) random = gsl_rng_alloc(gsl_rng_mt19937);
	struct runner runner = { raw, hooks, value_at(raw, "schedule.passes"), random };
	const json_t *pass;
	size_t i;

	gsl_rng_set(random, integer_at(raw, "schedule.seed"));
	array_under(raw, "runs");
	json_array_foreach(runner.passes, i, pass)
		runner.total += integer_at(pass, "repeats") *
				json_array_size(value_at(raw, "cells")) *
				json_array_size(value_at(raw, "schedule.scales"));

	int status = run_repeats(&runner);

	if (status)
		json_object_set_new(raw, "interrupted", text_json(kcost_error()));
	if (status && hooks->progress)
		hooks->progress(runner.total, runner.total);
	return status;
}
