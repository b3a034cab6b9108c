// SPDX-License-Identifier: MIT OR GPL-2.0-or-later
/*
 * empty_probes return|clock TRACEPOINT... -- COMMAND...: the least that any probe can cost.
 * Runs the command with a program on each tracepoint that only returns, or only reads the clock.
 */
#include <bpf/bpf.h>
#include <sys/wait.h>

#include "lib/scope.h"
#include "tests/bench/bench.h"

static int load(bool reads_clock)
{
	static const struct bpf_insn program[] = {
		{ .code = BPF_JMP | BPF_CALL, .imm = BPF_FUNC_ktime_get_ns },
		{ .code = BPF_ALU64 | BPF_MOV | BPF_K, .dst_reg = BPF_REG_0 },
		{ .code = BPF_JMP | BPF_EXIT },
	};
	size_t skipped = !reads_clock;

	return bpf_prog_load(BPF_PROG_TYPE_RAW_TRACEPOINT, "empty", "Dual MIT/GPL",
			     program + skipped, KCOST_COUNT(program) - skipped, NULL);
}

int main(int argc, char **argv)
{
	char **word = argv + 2;
	int program, status;

	require(argc > 3, "usage: empty_probes return|clock TRACEPOINT... -- COMMAND...");
	program = load(!strcmp(argv[1], "clock"));
	for (; *word && strcmp(*word, "--") != 0; word++)
		if (bpf_raw_tracepoint_open(*word, program) < 0)
			err(1, "cannot attach to %s", *word);
	require(*word && word[1], "name a command");
	if (!fork()) {
		execvp(word[1], word + 1);
		err(1, "cannot run %s", word[1]);
	}
	return wait(&status) < 0 || status;
}
