// SPDX-License-Identifier: MIT OR GPL-2.0-or-later
#include "receipt/emulation.h"

#include "base/document.h"

/* Arm reserves implementer 0 for software. On x86 QEMU signs as TCG only when it emulates. */
bool is_emulated(const json_t *raw)
{
	if (text_is(raw, "kind", "control") && text_is(raw, "control.origin", "imported"))
		return false;
	return text_is(raw, "host.cpu_vendor", "0x00") ||
	       text_is(raw, "host.hypervisor", "TCGTCGTCGTCG");
}
