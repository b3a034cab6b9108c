// SPDX-License-Identifier: MIT OR GPL-2.0-or-later
/* What a receipt may say of the interrupt-return mechanism. */
#include "base/document.h"
#include "base/text.h"
#include "receipt/control.h"
#include "receipt/control_parts.h"
#include "receipt/emulation.h"

#define ONE_EACH "On this host each interrupt of user mode adds one to the user instruction count"

bool control_is_of_this_boot(const json_t *raw)
{
	const json_t *control = json_object_get(raw, "control");
	const char *boot = text_at(raw, "host.boot_id");

	return text_is(control, "origin", "measured") && text_is(control, "domain", "user") &&
	       boot && text_is(control, "boot_id", boot) &&
	       text_is(control, "cpu_model", text_at(raw, "host.cpu_model"));
}

/* Each type of core in a hybrid CPU counts in its own way. */
static bool is_of_the_rows_cores(const json_t *raw)
{
	const json_t *row, *cpu;
	size_t i, j;

	json_array_foreach(json_object_get(raw, "rows"), i, row)
		json_array_foreach(json_object_get(row, "cpus"), j, cpu)
			if (json_equal(cpu, value_at(raw, "control.cpu")))
				return true;
	return !true_at(raw, "sources.pmu.hybrid");
}

bool control_is_of_this_host(const json_t *raw)
{
	return control_is_of_this_boot(raw) && is_of_the_rows_cores(raw);
}

static const json_t *citation_in(const json_t *raw)
{
	return value_at(raw, "campaign.file.vendor_citation");
}

static bool is_filled(const char *text)
{
	return text && text[strspn(text, " \t\r\n")];
}

/* A citation counts only if it is whole and names this very CPU model. */
static bool has_citation(const json_t *raw)
{
	const json_t *citation = citation_in(raw);
	const char *model = text_at(raw, "host.cpu_model");

	return model && text_is(citation, "cpu_model", model) &&
	       is_filled(text_at(citation, "document")) &&
	       is_filled(text_at(citation, "revision")) && is_filled(text_at(citation, "section"));
}

static json_t *position(const char *name, json_t *sentence)
{
	return json_pack("{ss so}", "position", name, "sentence", sentence);
}

static json_t *cited(const json_t *raw, const char *control_adds)
{
	const json_t *citation = citation_in(raw);

	return position(
		"citation",
		text_jsonf("The campaign attributes the drift to the interrupt return on the "
			   "authority of %s, revision %s, section %s, for %s; kcost has not "
			   "checked that document.%s",
			   text_at(citation, "document"), text_at(citation, "revision"),
			   text_at(citation, "section"), text_at(citation, "cpu_model"),
			   control_adds));
}

static json_t *position_after_one_each(const json_t *raw, const json_t *analysis)
{
	const char *path = text_at(raw, "control.return_path");

	if (text_is(analysis, "side", "RETURN"))
		return position(
			"control",
			text_jsonf(ONE_EACH ", and the control places that count on the "
					    "return to user mode (%s).",
				   path ? path : "by an instruction that was not recorded"));
	if (text_is(analysis, "side", "ENTRY"))
		return position("control",
				json_string(ONE_EACH ", and the control places that count on the "
						     "interrupt's delivery, not on its return."));
	if (has_citation(raw))
		return cited(raw, " The control shows one extra instruction per interrupt, but not "
				  "where it arises.");
	return position("control", json_string(ONE_EACH "; the control does not show whether its "
							"delivery or its return is the cause."));
}

static const char *why_no_control(const json_t *raw, const json_t *analysis)
{
	const json_t *control = json_object_get(raw, "control");

	if (!control)
		return "no control was run";
	if (text_is(control, "origin", "imported"))
		return "imported observations are no control of this host";
	if (!text_is(control, "domain", "user"))
		return "the control did not count the user domain alone";
	if (!control_is_of_this_boot(raw))
		return "the control is not known to be of this host and boot";
	if (!is_of_the_rows_cores(raw))
		return "this CPU has two types of core, and no row was pinned to the control's";
	if (text_is(analysis, "verdict", "NOT_MEASURABLE"))
		return "the control had no usable instruction counter";
	if (text_is(analysis, "verdict", "UNEXPLAINED"))
		return "the control's counts fit neither one per interrupt nor none";
	return "the control was inconclusive";
}

/* The contract calls this position "observed and unexplained", but only a control observes. */
static json_t *unexplained(const json_t *raw, const json_t *analysis, bool observed)
{
	const char *citation = citation_in(raw) && !has_citation(raw)
				       ? ", and the citation is incomplete or for another CPU model"
				       : "";

	return position("unexplained",
			text_jsonf("%s: %s%s, so %sno mechanism is asserted.",
				   observed ? "Drift observed, unexplained" : "Unexplained",
				   why_no_control(raw, analysis), citation,
				   observed ? "" : "no observation of drift is claimed and "));
}

/* What was measured here outranks a citation. */
static json_t *position_of(const json_t *raw, const json_t *analysis)
{
	const json_t *own = control_is_of_this_host(raw) ? analysis : NULL;

	if (text_is(own, "verdict", "ONE_PER_INTERRUPT"))
		return position_after_one_each(raw, own);
	if (text_is(own, "verdict", "NO_EFFECT"))
		return position(
			"control",
			json_string("On this host an interrupt adds less than 0.1 to the user "
				    "instruction count, so no drift is attributed to "
				    "interrupts."));
	if (has_citation(raw) && !text_is(own, "verdict", "UNEXPLAINED"))
		return cited(raw, "");
	return unexplained(raw, analysis, text_is(own, "verdict", "UNEXPLAINED"));
}

void control_derive(const json_t *raw, json_t *derived)
{
	const json_t *control = json_object_get(raw, "control");
	json_t *analysis = control ? control_analyse(control) : NULL;

	if (analysis)
		json_object_set_new(derived, "control", analysis);
	if (!analysis && !text_is(raw, "kind", "campaign"))
		return;

	json_t *fkc6 = position_of(raw, analysis);

	if (analysis && is_emulated(raw))
		json_object_set_new(fkc6, "sentence",
				    text_jsonf("%s The CPU is emulated, so this is no evidence "
					       "about hardware.",
					       text_at(fkc6, "sentence")));
	json_object_set_new(derived, "fkc6", fkc6);
}
