# SPDX-License-Identifier: MIT OR GPL-2.0-or-later
# GitHub's Markdown parser is the witness that names in a report stay text.
PACKAGES_CHECK += cmark-gfm

# The README's picture: make report-picture RECEIPT=receipt.json. It needs chromium and gnuplot.
RECEIPT ?= receipt.json
.PHONY: report-picture
report-picture: $(BUILD)/kcost
	$(BUILD)/kcost report $(RECEIPT) -o $(BUILD)/report.html
	chromium --headless $(if $(filter 0,$(shell id -u)),--no-sandbox) --hide-scrollbars \
		--user-data-dir=$(abspath $(BUILD))/chromium --window-size=1240,1006 \
		--screenshot=docs/report.png file://$(abspath $(BUILD))/report.html
