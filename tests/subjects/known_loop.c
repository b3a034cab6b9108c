// SPDX-License-Identifier: MIT OR GPL-2.0-or-later
/* known_loop TURNS: two instructions a turn, one of them a conditional branch. */
#include <stdlib.h>

int main(int argc, char **argv)
{
	long turns = argc == 2 ? atol(argv[1]) : 0;

	if (turns < 1)
		return 2;
#ifdef __x86_64__
	__asm__ volatile("1: sub $1, %0\njnz 1b" : "+r"(turns) : : "cc");
#else
	__asm__ volatile("1: subs %0, %0, #1\nb.ne 1b" : "+r"(turns) : : "cc");
#endif
	return 0;
}
