// SPDX-License-Identifier: MIT OR GPL-2.0-or-later

#include "base/document.h"
#include "base/text.h"
#include "cli/cli.h"
#include "cli/signature.h"
#include "lib/error.h"
#include "lib/scope.h"
#include "receipt/audit.h"
#include "receipt/emulation.h"
#include "receipt/receipt.h"

enum {
	OPTION_SIGNERS = 256,
	OPTION_ADMITTED
};

struct request {
	const char *path, *allowed_signers;
	bool require_admitted;
};

static const struct argp_option options[] = {
	{ "allowed-signers", OPTION_SIGNERS, "FILE", 0,
	  "require a signature by a key in FILE, which has ssh-keygen's format" },
	{ "require-admitted", OPTION_ADMITTED, NULL, 0, "exit with 1 if the receipt is SMOKE" },
	{ 0 }
};

static error_t parse(int key, char *argument, struct argp_state *state)
{
	struct request *request = state->input;

	if (key == OPTION_SIGNERS)
		request->allowed_signers = argument;
	else if (key == OPTION_ADMITTED)
		request->require_admitted = true;
	else if (key == ARGP_KEY_ARG && !request->path)
		request->path = argument;
	else if (key == ARGP_KEY_NO_ARGS)
		argp_error(state, "give the receipt to verify");
	else
		return ARGP_ERR_UNKNOWN;
	return 0;
}

/* Never wrapped, so that grep finds the whole of a finding. */
__attribute__((format(printf, 2, 3))) static void print_line(const char *label, const char *format,
							     ...)
{
	g_autofree char *text = TEXT_FORMATTED(format);

	g_autofree char *visible = text_visible(text);

	printf("%-11s%s\n", label, visible);
}

static void print_items(const json_t *texts)
{
	json_t *text;
	size_t i;

	json_array_foreach(texts, i, text)
		print_line("", "- %s", json_string_value(text));
}

static void print_faults(const char *label, const struct faults *faults, const char *sound,
			 const char *faulty)
{
	print_line(label, "%s", faults->count ? faulty : sound);
	print_items(faults->first);
	if (faults->count > json_array_size(faults->first))
		print_line("", "- and %zu more", faults->count - json_array_size(faults->first));
}

static void print_falsifiers(const struct audit *audit)
{
	static const char *const words[] = {
		[JUDGED_HOLDS] = "holds",
		[JUDGED_VIOLATED] = "violated",
		[JUDGED_NOT_APPLICABLE] = "not applicable",
		[JUDGED_NOT_CHECKABLE] = "not checkable",
	};

	for (int i = 0; i < FALSIFIERS; i++) {
		g_autofree char *label = g_strdup_printf("F-KC-%d", i + 1);

		print_line(label, "%s: %s", words[audit->falsifiers[i].judgement],
			   audit->falsifiers[i].evidence);
	}
}

/* Says in one line what the signature shows. Fails with KCOST_FINDING if it is a bad one. */
static int describe_signature(const json_t *receipt, const char *allowed, char **line)
{
	g_autofree char *signer = NULL;

	if (!allowed && !value_at(receipt, "signature")) {
		*line = g_strdup("none");
		return 0;
	}

	int status = signature_check(receipt, allowed, &signer);

	if (status == KCOST_UNAVAILABLE && !allowed) {
		*line = g_strdup_printf("not checked: %s", kcost_error());
		return 0;
	}
	if (status)
		*line = g_strdup_printf("REJECTED: %s", kcost_error());
	else if (allowed)
		*line = g_strdup_printf("good, by %s", signer);
	else
		*line = g_strdup_printf(
			"fits raw, but anyone may own the key %s; give --allowed-signers", signer);
	return status;
}

static void print_audit(const json_t *raw, const struct audit *audit)
{
	print_line("Receipt", "%s, %s counters%s, made %s by kcost %s", text_at(raw, "kind"),
		   text_at(raw, "counters"), is_emulated(raw) ? " of an emulated CPU" : "",
		   text_at(raw, "started"), text_at(raw, "tool.version"));
	print_faults("Figures", &audit->figures, "all follow from raw", "do NOT follow from raw");
	print_faults("Readings", &audit->readings, "consistent", "NOT consistent");
	putchar('\n');
	print_falsifiers(audit);
	putchar('\n');
}

static int verify(const struct request *request, bool *passed)
{
	KCOST_CLEANUP(audit_clear) struct audit audit = { 0 };
	g_autofree char *signature = NULL;
	json_auto_t *receipt = NULL;

	KCOST_TRY(receipt_load(request->path, &receipt));
	KCOST_TRY(audit_receipt(receipt, &audit));

	int signed_status = describe_signature(receipt, request->allowed_signers, &signature);
	bool admitted = text_is(audit.recomputed, "standing", "ADMITTED");
	bool trusted = audit_is_sound(&audit) && !audit_is_falsified(&audit) && !signed_status;

	if (signed_status != KCOST_FINDING)
		KCOST_TRY(signed_status);
	print_audit(value_at(receipt, "raw"), &audit);
	print_line("Signature", "%s", signature);
	print_line("Soundness", "%s", audit_is_sound(&audit) ? "internally sound" : "NOT SOUND");
	print_line("Standing", "%s",
		   !admitted ? "SMOKE: it carries no claim"
		   : trusted ? "ADMITTED"
			     : "none: the findings above void it");
	print_items(value_at(audit.recomputed, "reasons"));
	print_line(
		"Not seen", "%s",
		request->allowed_signers && !signed_status
			? "a signer who forged raw, or who reran until a verdict suited"
			: "a forger who rewrote raw consistently, or an operator who reran until a "
			  "verdict suited");
	*passed = trusted && (admitted || !request->require_admitted);
	return 0;
}

int cmd_verify(int argc, char **argv)
{
	static const struct argp parser = {
		options, parse, "RECEIPT.json",
		"Recomputes a receipt's figures, checks its readings and judges the "
		"falsifiers F-KC-1 to F-KC-6. It needs no privilege, "
		"and runs nothing that the receipt names.\v"
		"Exit status: 0 sound and not falsified, 1 a finding, "
		"2 bad usage or not a receipt.\n\n"
		"Examples:\n"
		"  kcost verify receipt.json\n"
		"  kcost verify receipt.json --allowed-signers signers --require-admitted"
	};
	struct request request = { 0 };
	bool passed = false;

	argp_parse(&parser, argc, argv, 0, NULL, &request);
	return conclude(verify(&request, &passed)) ?: passed ? 0 : EXIT_FINDING;
}
