# SPDX-License-Identifier: MIT OR GPL-2.0-or-later
PACKAGES_CHECK += python3-jsonschema

# A fused multiply-add rounds differently, and a verdict must not depend on the auditor's CPU.
$(BUILD)/userspace/receipt/%.o: COMPILE += -ffp-contract=off

.PHONY: schema
schema: $(BUILD)/tests/tools/schema
	$< >docs/receipt.schema.json
