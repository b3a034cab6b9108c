# SPDX-License-Identifier: MIT OR GPL-2.0-or-later
PACKAGES_CHECK += python3-jsonschema

# A fused multiply-add rounds differently, and a verdict must not depend on the auditor's CPU.
$(BUILD)/userspace/receipt/%.o: COMPILE += -ffp-contract=off

RECEIPT_TOOLS := $(addprefix $(BUILD)/tests/tools/,assemble fuzz_receipts save_regions schema tamper)
CHECK_PREREQUISITES += $(RECEIPT_TOOLS)
$(RECEIPT_TOOLS): %: %.o $(TOOL_OBJECTS) $(LIB_OBJECTS)
	$(LINK) $^ $(TOOL_LIBS) -o $@

.PHONY: schema
schema: $(BUILD)/tests/tools/schema
	$< >docs/receipt.schema.json

-include $(RECEIPT_TOOLS:=.d)
