// SPDX-License-Identifier: MIT OR GPL-2.0-or-later
#include "base/document.h"
#include "lib/error.h"
#include "measure/campaign/digests.h"
#include "measure/campaign/vectors.h"

int digest_check(const struct campaign *campaign, const char *digest, json_t *run, json_t *seen)
{
	json_int_t n = integer_at(run, "n"), iters = integer_at(run, "iters");
	const char *listed = vectors_digest(campaign->vectors, n, iters);
	g_autofree char *size = g_strdup_printf("n = %lld, iters = %lld", n, iters);
	json_t *by_row = object_under(seen, size);
	const char *earlier = json_string_value(json_object_get(by_row, text_at(run, "row")));

	if (listed && strcmp(digest, listed) != 0)
		return kcost_fail(KCOST_SUBJECT_FAILED,
				  "its digest is %s, and the vector file lists %s", digest, listed);
	if (earlier && strcmp(digest, earlier) != 0)
		return kcost_fail(KCOST_SUBJECT_FAILED,
				  "its digest is %s, and in an earlier repeat it was %s", digest,
				  earlier);
	json_object_set_new(by_row, text_at(run, "row"), json_string(digest));
	json_object_set_new(run, "digest", json_string(digest));
	if (listed)
		json_object_set_new(run, "expected_digest", json_string(listed));
	return 0;
}

/* The order of the runs must not decide who is wrong, so without a majority all of them are. */
static void check_majority(const struct row *row, const char *size, json_t *by_row)
{
	const json_t *own = json_object_get(by_row, row->name);
	const char *name;
	size_t agreeing = 0;
	json_t *digest;

	json_object_foreach(by_row, name, digest) {
		if (json_equal(digest, own))
			agreeing++;
		else
			kcost_set_error("at %s its digest is %s, and that of row %s is %s", size,
					json_string_value(own), name, json_string_value(digest));
	}
	if (2 * agreeing <= json_object_size(by_row))
		row_fail(row);
}

void digests_compare_rows(const struct campaign *campaign, json_t *seen)
{
	const char *size, *name;
	json_t *by_row, *digest;

	json_object_foreach(seen, size, by_row)
		json_object_foreach(by_row, name, digest)
			check_majority(campaign_row(campaign, name), size, by_row);
}
