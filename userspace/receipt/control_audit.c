// SPDX-License-Identifier: MIT OR GPL-2.0-or-later
/* Whether a control agrees with its receipt, and the receipt says no more than it shows. */
#include "base/document.h"
#include "lib/scope.h"
#include "receipt/control.h"
#include "receipt/control_parts.h"

/* Every repeat visits every rate, so a run that was removed or added shows. */
static bool rates_have_unlike_runs(const json_t *control)
{
	json_auto_t *points = control_points(control);
	const json_t *point;
	size_t i;

	json_array_foreach(points, i, point)
		if (integer_at(point, "runs") != integer_at(json_array_get(points, 0), "runs"))
			return true;
	return false;
}

void check_control(const json_t *raw, struct faults *faults)
{
	const json_t *control = json_object_get(raw, "control");
	const char *path = text_at(raw, "host.interrupt_return");

	if (!text_is(control, "origin", "measured"))
		return;
	if (!json_object_get(raw, "interrupted") && rates_have_unlike_runs(control))
		fault(faults,
		      "raw.control.runs: has more runs at one rate than at another, so some "
		      "were removed or added");
	if (!control_is_of_this_boot(raw))
		return;
	if (json_is_false(value_at(control, "hypervisor")) && text_at(raw, "host.hypervisor"))
		fault(faults, "raw.control.hypervisor: says none, but raw.host names one");
	if (path && text_at(control, "return_path") && !text_is(control, "return_path", path))
		fault(faults, "raw.control.return_path: is not that of raw.host");
}

struct finding control_judge(const json_t *raw, const json_t *stored, const json_t *recomputed)
{
	static const char *const claims[] = {
		"control.verdict", "control.side",     "fkc6.position",
		"fkc6.sentence",   "control.side_why", "control.why",
	};
	const json_t *fkc6 = json_object_get(recomputed, "fkc6");
	FAULTS(faults);

	for (size_t i = 0; i < KCOST_COUNT(claims); i++) {
		const json_t *said = value_at(stored, claims[i]);
		const json_t *due = value_at(recomputed, claims[i]);

		if ((said || due) && !json_equal(said, due))
			return finding_new(JUDGED_VIOLATED,
					   "derived.%s does not follow from raw, which gives: %s",
					   claims[i], due ? json_string_value(due) : "none");
	}
	check_control(raw, &faults);
	if (faults.count)
		return finding_new(JUDGED_VIOLATED, "%s",
				   json_string_value(json_array_get(faults.first, 0)));
	if (!fkc6)
		return finding_new(JUDGED_NOT_APPLICABLE,
				   "no campaign and no control: nothing is said of the mechanism");
	if (text_is(fkc6, "position", "citation"))
		return finding_new(JUDGED_NOT_CHECKABLE, "look up the citation. %s",
				   text_at(fkc6, "sentence"));
	if (text_is(fkc6, "position", "control"))
		return finding_new(JUDGED_HOLDS, "control%s: %s, side %s. %s",
				   value_at(raw, "control.taken_from") ? " from an earlier receipt"
								       : "",
				   text_at(recomputed, "control.verdict"),
				   text_at(recomputed, "control.side"), text_at(fkc6, "sentence"));
	return finding_new(JUDGED_HOLDS, "%s", text_at(fkc6, "sentence"));
}
