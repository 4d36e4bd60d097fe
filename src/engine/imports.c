/* A library calls what it imports through slots that the loader fills in. Its relocations say which
 * slot is for which name. */
#include "engine/imports.h"

#include <link.h>
#include <stdbool.h>
#include <stdint.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#define ENGINE_FILE "libtensorflow"

typedef struct Request {
  const Redirect *redirects;
  size_t count;
  size_t filled; /* how many slots, so far */
} Request;

typedef struct Library {
  Request *request;
  uintptr_t base;
  uintptr_t sealed_start; /* the pages that the loader has made read-only */
  uintptr_t sealed_end;
  const Elf64_Dyn *dynamic;
} Library;

static void *pointer_to(uintptr_t address) {
  return (void *)address; /* NOLINT(performance-no-int-to-ptr): ELF holds addresses as numbers */
}

static uintptr_t page_of(uintptr_t address) { return address & -(uintptr_t)getpagesize(); }

static uintptr_t dynamic_value(const Library *library, Elf64_Sxword tag) {
  for (const Elf64_Dyn *entry = library->dynamic; entry->d_tag != DT_NULL; entry++)
    if (entry->d_tag == tag) return entry->d_un.d_val;
  return 0;
}

/* glibc has added the library's base to these addresses. */
static const void *dynamic_table(const Library *library, Elf64_Sxword tag) {
  return pointer_to(dynamic_value(library, tag));
}

static void fill_slot(const Library *library, uintptr_t slot, void (*function)(void)) {
  bool is_sealed = slot >= library->sealed_start && slot < library->sealed_end;
  void *page = pointer_to(page_of(slot));
  if (is_sealed && mprotect(page, getpagesize(), PROT_READ | PROT_WRITE) != 0) return;
  *(void (**)(void))pointer_to(slot) = function;
  library->request->filled++;
  if (is_sealed) mprotect(page, getpagesize(), PROT_READ);
}

static void redirect_table(const Library *library, Elf64_Sxword table, Elf64_Sxword size,
                           size_t first) {
  const Elf64_Rela *relocations = dynamic_table(library, table);
  const Elf64_Sym *symbols = dynamic_table(library, DT_SYMTAB);
  const char *names = dynamic_table(library, DT_STRTAB);
  const Redirect *redirects = library->request->redirects;
  size_t count = dynamic_value(library, size) / sizeof *relocations;
  for (size_t i = first; i < count; i++) {
    const Elf64_Sym *symbol = &symbols[ELF64_R_SYM(relocations[i].r_info)];
    if (symbol->st_shndx != SHN_UNDEF) continue;
    for (size_t k = 0; k < library->request->count; k++)
      if (strcmp(names + symbol->st_name, redirects[k].name) == 0)
        fill_slot(library, library->base + relocations[i].r_offset, redirects[k].replacement);
  }
}

static int redirect_library(struct dl_phdr_info *info, size_t size, void *request) {
  (void)size;
  if (strncmp(basename(info->dlpi_name), ENGINE_FILE, strlen(ENGINE_FILE)) != 0) return 0;
  Library library = {.request = request, .base = info->dlpi_addr};
  for (int i = 0; i < info->dlpi_phnum; i++) {
    const Elf64_Phdr *segment = &info->dlpi_phdr[i];
    uintptr_t start = library.base + segment->p_vaddr;
    if (segment->p_type == PT_DYNAMIC) library.dynamic = pointer_to(start);
    if (segment->p_type != PT_GNU_RELRO) continue;
    library.sealed_start = page_of(start);
    library.sealed_end = page_of(start + segment->p_memsz);
  }
  if (!library.dynamic) return 0;
  /* The relocations that come first, and are most of them, have no name. */
  redirect_table(&library, DT_RELA, DT_RELASZ, dynamic_value(&library, DT_RELACOUNT));
  redirect_table(&library, DT_JMPREL, DT_PLTRELSZ, 0);
  return 0;
}

size_t imports_redirect(const Redirect *redirects, size_t count) {
  Request request = {redirects, count, 0};
  dl_iterate_phdr(redirect_library, &request);
  return request.filled;
}
