// SPDX-License-Identifier: MIT OR GPL-2.0-or-later
#include "lib/invoker.h"

#include <stdlib.h>
#include <unistd.h>

bool kcost_invoker(uid_t *user, gid_t *group)
{
	const char *user_text = secure_getenv("SUDO_UID");
	const char *group_text = secure_getenv("SUDO_GID");

	if (geteuid() != 0 || !user_text || !group_text)
		return false;
	*user = strtoul(user_text, NULL, 10);
	*group = strtoul(group_text, NULL, 10);
	return *user != 0;
}
