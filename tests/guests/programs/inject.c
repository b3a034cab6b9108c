// SPDX-License-Identifier: MIT OR GPL-2.0-or-later
/*
 * inject timer|ipi CPU SENDER HZ LIMIT_MS SPIN_MS
 * Spins on CPU under an injection, until SIGTERM at the latest.
 * Prints "started", then the outcome as JSON.
 */
#include <jansson.h>
#include <signal.h>
#include <string.h>

#include "lib/error.h"
#include "lib/module.h"
#include "pinning.h"

static volatile sig_atomic_t terminated;

static void on_termination(int number)
{
	terminated = number;
}

static uint32_t number(const char *text)
{
	return (uint32_t)strtoul(text, NULL, 10);
}

static void print(const struct kcost_inject_result *result, const struct kcost_tally_sum *seen)
{
	static const char *const ends[] = { [KCOST_INJECT_STOPPED] = "stopped",
					    [KCOST_INJECT_EXPIRED] = "expired",
					    [KCOST_INJECT_CPU_LOST] = "cpu_lost" };
	json_auto_t *outcome = json_pack("{sIsIsIss}", "delivered", (json_int_t)result->delivered,
					 "missed", (json_int_t)result->missed, "elapsed_ns",
					 (json_int_t)result->elapsed_ns, "end", ends[result->end]);

	for (int kind = 0; kind < KCOST_IRQ_KINDS; kind++)
		json_object_set_new(
			outcome, kcost_irq_kind_name(kind),
			json_integer((json_int_t)seen->value[KCOST_TALLY_IRQS_BY_KIND + kind]));
	json_dumpf(outcome, stdout, 0);
	putchar('\n');
}

static int spin_under(const struct kcost_inject_request *request, unsigned int duration_ms)
{
	KCOST_AUTO_MODULE struct kcost_module *module = NULL;
	struct kcost_tally_sum begin, end, seen;
	struct kcost_inject_result result;

	KCOST_TRY(kcost_module_open(&module));
	KCOST_TRY(kcost_module_watch_thread(module));
	kcost_tally_read(kcost_module_view(module), &begin);
	KCOST_TRY(kcost_module_inject(module, request));
	puts("started");
	fflush(stdout);
	for (int64_t until = now_ns() + duration_ms * 1000000L; !terminated && now_ns() < until;)
		spin_ms(1);
	KCOST_TRY(kcost_module_stop(module, &result));
	kcost_tally_read(kcost_module_view(module), &end);
	kcost_tally_subtract(&end, &begin, &seen);
	print(&result, &seen);
	return 0;
}

int main(int count, char **arguments)
{
	struct kcost_inject_request request = { 0 };

	if (count != 7)
		errx(2, "usage: inject timer|ipi CPU SENDER HZ LIMIT_MS SPIN_MS");
	request.kind = strcmp(arguments[1], "ipi") == 0 ? KCOST_INJECT_IPI : KCOST_INJECT_TIMER;
	request.cpu = number(arguments[2]);
	request.sender_cpu = number(arguments[3]);
	request.rate_hz = number(arguments[4]);
	request.duration_ms = number(arguments[5]);
	if (request.cpu < sysconf(_SC_NPROCESSORS_ONLN))
		pin_to(request.cpu);
	signal(SIGTERM, on_termination);
	if (spin_under(&request, number(arguments[6])) < 0)
		errx(1, "%s", kcost_error());
	return 0;
}
