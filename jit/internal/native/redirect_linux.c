//go:build cgo

// Rebinds a loaded library's calls of dlsym, by rewriting the slot that the dynamic linker filled.
#define _GNU_SOURCE
#include <dlfcn.h>
#include <link.h>
#include <stdint.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

typedef struct {
  uintptr_t base, read_only_start, read_only_end;
  const ElfW(Dyn) *dynamic;
  uintptr_t inside;
} Library;

static int find_library(struct dl_phdr_info *info, size_t size, void *data) {
  Library found = {info->dlpi_addr}, *wanted = data;
  int matches = 0;
  for (const ElfW(Phdr) *p = info->dlpi_phdr; p < info->dlpi_phdr + info->dlpi_phnum; p++) {
    uintptr_t start = info->dlpi_addr + p->p_vaddr;
    if (p->p_type == PT_LOAD) matches |= wanted->inside - start < p->p_memsz;
    if (p->p_type == PT_DYNAMIC) found.dynamic = (const void *)start;
    if (p->p_type == PT_GNU_RELRO) found.read_only_start = start, found.read_only_end = start + p->p_memsz;
  }
  if (matches) *wanted = found;
  return matches;
}

static uintptr_t value_of(const Library *l, int tag) {
  const ElfW(Dyn) *entry = l->dynamic;
  while (entry->d_tag != DT_NULL && entry->d_tag != tag) entry++;
  return entry->d_tag == tag ? entry->d_un.d_val : 0;
}

// glibc has added the base to these addresses, and musl hasn't.
static const void *table_of(const Library *l, int tag) {
  uintptr_t address = value_of(l, tag);
  return (const void *)(address < l->base ? l->base + address : address);
}

static int set_slot(const Library *l, uintptr_t slot) {
  uintptr_t size = sysconf(_SC_PAGESIZE), page = slot & -size;
  int read_only = slot >= l->read_only_start && page + size <= l->read_only_end;
  if (read_only && mprotect((void *)page, size, PROT_READ | PROT_WRITE) != 0) return -1;
  __atomic_store_n((void **)slot, (void *)dlsym, __ATOMIC_RELEASE);
  return read_only ? mprotect((void *)page, size, PROT_READ) : 0;
}

static int redirect_in(const Library *l, int table, int size) {
  const ElfW(Sym) *symbols = table_of(l, DT_SYMTAB);
  const char *names = table_of(l, DT_STRTAB);
  const ElfW(Rela) *relocations = table_of(l, table);
  for (size_t i = 0; i < value_of(l, size) / sizeof *relocations; i++) {
    size_t symbol = ELF64_R_SYM(relocations[i].r_info);
    if (!symbol || strcmp(names + symbols[symbol].st_name, "dlsym") != 0) continue;
    if (set_slot(l, l->base + relocations[i].r_offset) != 0) return -1;
  }
  return 0;
}

// Returns 0, or sets errno.
int redirect_dlsym(uintptr_t inside) {
  Library l = {.inside = inside};
  dl_iterate_phdr(find_library, &l);
  return redirect_in(&l, DT_RELA, DT_RELASZ) || redirect_in(&l, DT_JMPREL, DT_PLTRELSZ);
}
