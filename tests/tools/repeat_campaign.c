// SPDX-License-Identifier: MIT OR GPL-2.0-or-later
/* repeat_campaign CAMPAIGN.json ROUNDS: prints what the process holds after each whole campaign. */
#include <malloc.h>

#include "base/document.h"
#include "lib/error.h"
#include "lib/raw.h"
#include "measure/campaign/gate.h"
#include "measure/campaign/timing.h"
#include "measure/stop.h"

static int run_campaign(const char *path, bool probes, size_t *runs)
{
	const struct campaign_options options = {
		.timeout_ms = 60000,
		.cpu = -1,
		.no_probes = !probes,
		.no_control = true,
	};
	CAMPAIGN_AUTO struct campaign campaign = { 0 };
	json_auto_t *raw = kcost_raw_new("campaign");

	KCOST_TRY(stop_guard());
	KCOST_TRY(campaign_load(path, &campaign));
	KCOST_TRY(campaign_gate(&campaign, &options, raw));
	KCOST_TRY(campaign_measure(&campaign, &options, raw));
	*runs = json_array_size(value_at(raw, "runs"));
	return 0;
}

static int count_descriptors(void)
{
	g_autoptr(GDir) folder = g_dir_open("/proc/self/fd", 0, NULL);
	int count = 0;

	while (g_dir_read_name(folder))
		count++;
	return count;
}

int main(int argc, char **argv)
{
	if (argc != 3)
		return 2;
	for (long round = 0; round < strtol(argv[2], NULL, 10); round++) {
		size_t runs;

		/* Loading the probes is the slow part, so most rounds go without. */
		if (run_campaign(argv[1], round % 25 == 2, &runs) < 0) {
			fprintf(stderr, "%s\n", kcost_error());
			return 1;
		}

		struct mallinfo2 heap = mallinfo2();

		printf("{\"runs\": %zu, \"descriptors\": %d, \"heap_bytes\": %zu}\n", runs,
		       count_descriptors(), heap.uordblks + heap.hblkhd);
		fflush(stdout);
	}
	return 0;
}
