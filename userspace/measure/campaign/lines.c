// SPDX-License-Identifier: MIT OR GPL-2.0-or-later
#include <inttypes.h>
#include <stdarg.h>

#include "lib/error.h"
#include "measure/campaign/driver.h"

#define REPLY_MAX 4096
#define QUOTED_MAX 80
#define VMHWM_KB_MAX (1ULL << 40)

/* One question and the line that answers it. */
struct exchange {
	char asked[64];
	char reply[REPLY_MAX + 1];
};

static int nonsense(const struct exchange *exchange, const char *wanted)
{
	return kcost_fail(KCOST_SUBJECT_FAILED, "it answered %s with \"%.*s%s\", not with %s",
			  exchange->asked, QUOTED_MAX, exchange->reply,
			  strlen(exchange->reply) > QUOTED_MAX ? "..." : "", wanted);
}

static int read_reply(struct link *link, struct exchange *exchange)
{
	int64_t deadline = link_deadline(link);
	char *reply = exchange->reply, *end = NULL;
	size_t size = 0;

	while (!end && size < REPLY_MAX) {
		int got = link_receive(link, reply + size, REPLY_MAX - size, deadline);

		if (got < 0)
			return kcost_fail(got, "after %s: %s", exchange->asked, kcost_error());
		end = memchr(reply + size, '\n', got);
		size += got;
	}
	reply[size] = '\0';
	if (end != reply + size - 1 || strlen(reply) != size)
		return nonsense(exchange, "one line of text, of at most 4,096 bytes");
	if (end > reply && end[-1] == '\r')
		end--;
	*end = '\0';
	return 0;
}

__attribute__((format(printf, 3, 4))) static int ask(struct link *link, struct exchange *exchange,
						     const char *format, ...)
{
	char line[sizeof(exchange->asked) - 2];
	va_list arguments;

	va_start(arguments, format);
	int size = vsnprintf(line, sizeof(line), format, arguments);
	va_end(arguments);

	snprintf(exchange->asked, sizeof(exchange->asked), "`%s`", line);
	line[size++] = '\n';

	int status = process_send(&link->process, line, size, link->timeout_ms);

	if (status < 0)
		return kcost_fail(status, "before %s: %s", exchange->asked, kcost_error());
	return read_reply(link, exchange);
}

/* What follows the reply's first word, or "" if that is another word. */
static const char *after_word(const struct exchange *exchange, const char *word)
{
	size_t length = strlen(word);

	if (strncmp(exchange->reply, word, length) != 0 || exchange->reply[length] != ' ')
		return "";
	return exchange->reply + length + 1;
}

static bool take_digest(const char *text, char *digest)
{
	return *text && !strchr(text, ' ') && g_utf8_validate(text, -1, NULL) &&
	       g_strlcpy(digest, text, DIGEST_MAX + 1) <= DIGEST_MAX;
}

static bool take_outcome(const char *text, struct outcome *outcome)
{
	g_auto(GStrv) words = g_strsplit(text, " ", OUTCOME_FIELDS);
	guint64 number;

	if (g_strv_length(words) != OUTCOME_FIELDS)
		return false;
	for (enum outcome_field field = 0; field < OUTCOME_DIGEST; field++) {
		if (!g_ascii_string_to_unsigned(words[field], 10, 0, UINT64_MAX, &number, NULL))
			return false;
		outcome_set_number(outcome, field, number);
	}
	return take_digest(words[OUTCOME_DIGEST], outcome->fields[OUTCOME_DIGEST]);
}

static int lines_begin(struct link *link)
{
	struct exchange exchange;

	KCOST_TRY(ask(link, &exchange, "begin %" PRIu64, link->contexts));
	return strcmp(exchange.reply, "ready") == 0 ? 0 : nonsense(&exchange, "`ready`");
}

static int lines_step(struct link *link, const struct op *op, struct outcome *outcome)
{
	struct exchange exchange;

	KCOST_TRY(op->detach ? ask(link, &exchange, "detach %" PRIu64 " %" PRIu64, op->context,
				   op->gen_at_attach)
			     : ask(link, &exchange, "attach %" PRIu64, op->context));
	if (!take_outcome(after_word(&exchange, "outcome"), outcome))
		return nonsense(&exchange,
				"`outcome CODE REASON POSSESSION GENERATION TRANSITIONS DIGEST`");
	return 0;
}

static int lines_record(struct link *link, uint64_t context, GString *text)
{
	struct exchange exchange;

	KCOST_TRY(ask(link, &exchange, "record %" PRIu64, context));
	g_string_append(text, after_word(&exchange, "record"));
	return text->len ? 0 : nonsense(&exchange, "`record TEXT`");
}

static int lines_bench(struct link *link, uint64_t iters)
{
	struct exchange exchange;

	KCOST_TRY(ask(link, &exchange, "bench %" PRIu64, iters));
	if (!take_digest(after_word(&exchange, "done"), link->digest))
		return nonsense(&exchange, "`done DIGEST`");
	return 0;
}

static int lines_finish(struct link *link)
{
	struct exchange exchange = { .asked = "the end of its input" };
	guint64 kilobytes;

	process_close_input(&link->process);
	KCOST_TRY(read_reply(link, &exchange));
	if (!g_ascii_string_to_unsigned(after_word(&exchange, "vmhwm"), 10, 1, VMHWM_KB_MAX,
					&kilobytes, NULL))
		return nonsense(&exchange, "`vmhwm KB`");
	json_object_set_new(link->facts, "vmhwm_bytes", json_integer(kilobytes * 1024));
	return 0;
}

const struct driver lines_driver = {
	.begins_again = true,
	.begin = lines_begin,
	.step = lines_step,
	.record = lines_record,
	.bench = lines_bench,
	.finish = lines_finish,
};
