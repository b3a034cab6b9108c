// SPDX-License-Identifier: MIT OR GPL-2.0-or-later
#include <fcntl.h>
#include <gelf.h>

#include "base/document.h"
#include "base/files.h"
#include "lib/error.h"
#include "measure/campaign/build.h"
#include "measure/campaign/image.h"

G_DEFINE_AUTOPTR_CLEANUP_FUNC(Elf, elf_end)

/* The section itself, or a part that the linker left apart, such as .text.startup. */
static bool is_section(const char *name, const char *family)
{
	size_t length = strlen(family);

	return name && !strncmp(name, family, length) && (!name[length] || name[length] == '.');
}

static int add_sizes(const char *path, json_t *entry)
{
	KCOST_AUTO_FD int fd = open(path, O_RDONLY | O_CLOEXEC);
	json_int_t constant = 0, variable = 0;
	size_t names;

	elf_version(EV_CURRENT);

	g_autoptr(Elf) elf = elf_begin(fd, ELF_C_READ, NULL);

	if (!elf || elf_kind(elf) != ELF_K_ELF || elf_getshdrstrndx(elf, &names))
		return kcost_fail(KCOST_SUBJECT_FAILED, "its image %s is not an ELF file", path);
	for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));) {
		GElf_Shdr header;

		if (!gelf_getshdr(section, &header) || header.sh_size >> 36)
			return kcost_fail(KCOST_SUBJECT_FAILED, "its image %s is damaged", path);

		const char *name = elf_strptr(elf, names, header.sh_name);

		if (is_section(name, ".text") || is_section(name, ".rodata"))
			constant += header.sh_size;
		if (is_section(name, ".data") || is_section(name, ".bss"))
			variable += header.sh_size;
	}
	/* An image stripped of its section table has sizes that are unknown, not zero. */
	if (constant) {
		json_object_set_new(entry, "text_rodata_bytes", json_integer(constant));
		json_object_set_new(entry, "data_bss_bytes", json_integer(variable));
	}
	return 0;
}

int images_describe(const struct row *row)
{
	for (size_t i = 0; row->abi && i < row->builds->len; i++) {
		const struct build *build = row->builds->pdata[i];
		json_t *entry = json_pack("{sI ss}", "n", build->n, "sha256", build->image_sha256);

		json_array_append_new(array_under(row->record, "builds"), entry);
		KCOST_TRY(add_sizes(build->image, entry));
	}
	return 0;
}

int images_recheck(const struct row *row)
{
	json_t *entry;
	int status = 0;
	size_t i;

	json_array_foreach(value_at(row->record, "builds"), i, entry) {
		const struct build *build = row->builds->pdata[i];
		g_autofree char *now = NULL;

		json_object_del(entry, "sha256_after");
		if (file_sha256(build->image, &now) == 0)
			json_object_set_new(entry, "sha256_after", json_string(now));
		if (g_strcmp0(now, build->image_sha256) != 0)
			status = kcost_fail(KCOST_SUBJECT_FAILED,
					    "its image for n = %lld changed after it was built; "
					    "nothing else may write to %s",
					    build->n, build->image);
	}
	return status;
}
