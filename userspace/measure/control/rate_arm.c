// SPDX-License-Identifier: MIT OR GPL-2.0-or-later
#include <glib.h>
#include <gsl/gsl_randist.h>

#include "base/document.h"
#include "lib/error.h"
#include "lib/known_work.h"
#include "measure/control/arms.h"

G_DEFINE_AUTOPTR_CLEANUP_FUNC(gsl_rng, gsl_rng_free)

#define MAX_POINTS (1 + INJECTOR_MAX_KINDS * CONTROL_MAX_RATES)

static size_t list_points(const struct experiment *experiment, struct injection *points)
{
	const struct injector *injector = &experiment->rig->injector;
	const struct control_options *options = experiment->options;
	size_t count = 0;

	points[count++] = (struct injection){ INJECT_NONE, 0 };
	for (size_t kind = 0; kind < injector->kind_count; kind++)
		for (size_t rate = 0; rate < options->rate_count; rate++)
			points[count++] = (struct injection){ injector->kinds[kind],
							      options->rates_hz[rate] };
	return count;
}

static void run_known_loop(void *turns)
{
	kcost_known_loop(*(uint64_t *)turns);
}

static int run_point(const struct experiment *experiment, const struct kcost_group *group,
		     struct injection point, uint64_t turns, json_t *runs)
{
	struct trial trial = { point, group, run_known_loop, &turns };
	struct kcost_counts counts;
	json_t *run;

	KCOST_TRY(rig_run(experiment->rig, &trial, &counts, &run));

	json_t *named = object_under(run, "counts");

	for (int i = 0; i < group->size && kcost_counts_whole(&counts); i++)
		json_object_set_new(named, experiment->counters.names[i],
				    json_integer(counts.values[i]));
	json_array_append_new(runs, run);
	return 0;
}

int rate_arm_run(const struct experiment *experiment)
{
	const struct control_options *options = experiment->options;
	const struct counters *counters = &experiment->counters;
	KCOST_AUTO_GROUP struct kcost_group group = { 0 };
	g_autoptr(gsl_rng) order = gsl_rng_alloc(gsl_rng_mt19937);
	json_t *runs = array_under(experiment->control, "runs");
	json_auto_t *warm_up = json_array();
	struct injection points[MAX_POINTS];
	size_t count = list_points(experiment, points), total = count * options->repeats;

	if (counters->count)
		KCOST_TRY(kcost_group_open(counters->events, counters->count, KCOST_THIS_THREAD,
					   &group));
	/* Takes the page faults of the window's own code and data. */
	KCOST_TRY(run_point(experiment, &group, points[0], 1, warm_up));
	gsl_rng_set(order, integer_at(experiment->control, "seed"));
	for (size_t done = 0; done < total; done++) {
		if (done % count == 0)
			gsl_ran_shuffle(order, points, count, sizeof(points[0]));
		KCOST_TRY(run_point(experiment, &group, points[done % count],
				    integer_at(experiment->control, "turns"), runs));
		if (options->progress)
			options->progress(done + 1, total);
	}
	return 0;
}
