# SPDX-License-Identifier: MIT OR GPL-2.0-or-later
# shellcheck shell=bash
# Bash completion. Commands and options come from --help, so they are never out of date.
_kcost() {
	local word=${COMP_WORDS[COMP_CWORD]} choices i

	for ((i = 2; i < COMP_CWORD; i++)); do
		if [[ ${COMP_WORDS[i]} == -- && ${COMP_WORDS[1]} =~ ^(stat|marginal)$ ]]; then
			_command_offset $((i + 1))
			return
		fi
	done
	if ((COMP_CWORD == 1)); then
		choices=$("$1" --help | sed -nE '/^Commands:/,/^$/s/^  (\w+) .*/\1/p')
	elif [[ $3 == --format ]]; then
		choices="text md html csv"
	elif [[ $3 == --counters ]]; then
		choices="measured simulated"
	elif [[ $word == -* ]]; then
		choices=$("$1" "${COMP_WORDS[1]}" --help 2>/dev/null |
			sed -nE 's/^  (-., |    )(--[a-z-]+).*/\2/p')
	fi
	mapfile -t COMPREPLY < <(compgen -W "$choices" -- "$word")
}
complete -o default -F _kcost kcost
