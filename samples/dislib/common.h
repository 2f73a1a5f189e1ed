/* What the C samples share: their arguments, and a random graph that no process stores. */
#ifndef HMR_SAMPLES_DISLIB_COMMON_H
#define HMR_SAMPLES_DISLIB_COMMON_H

#include <dislib.h>
#include <errno.h>
#include <stdio.h>
#include <string.h>

typedef struct {
  long size;
  FILE* output; /* on process 0 */
} Arguments;

/* For a mistake that all processes have found, or that only process 0 can find. */
static inline void give_up(const char* what, const char* why) {
  if (my_pe() == 0) {
    fprintf(stderr, "error: %s: %s\n", what, why);
    exit(EXIT_FAILURE);
  }
  shmem_barrier_all(); /* until the launcher ends this one too */
  exit(EXIT_FAILURE);
}

static inline void* zeroed(long count, size_t size) {
  void* memory = calloc((size_t)count + 1, size);
  if (memory != NULL) return memory;
  fprintf(stderr, "error: out of memory\n");
  exit(EXIT_FAILURE);
}

static inline Arguments read_arguments(int argc, char** argv, const char* help) {
  Arguments arguments = {100000, stdout};
  for (int i = 1; i < argc; ++i) {
    char* end = NULL;
    if (strcmp(argv[i], "--help") == 0) {
      if (my_pe() == 0) printf("Usage: %s [N] [-o FILE]\n%s\n", argv[0], help);
      exit(EXIT_SUCCESS);
    } else if (strcmp(argv[i], "-o") == 0 && i + 1 < argc) {
      if (strcmp(argv[++i], "-") != 0 && my_pe() == 0) arguments.output = fopen(argv[i], "w");
      if (arguments.output == NULL) give_up(argv[i], strerror(errno));
    } else {
      arguments.size = strtol(argv[i], &end, 10);
      if (*end != '\0' || arguments.size < 1 || arguments.size > INT32_MAX) {
        give_up(argv[i], "not a number from 1 to 2147483647 (see --help)");
      }
    }
  }
  return arguments;
}

/* Vertices are assigned to the processes round-robin. */
static inline int owner_of(long vertex) { return (int)(vertex % num_pes()); }
static inline long place_of(long vertex) { return vertex / num_pes(); }

enum { kDegree = 8 };

typedef struct {
  long end;
  double weight; /* from 0 up to 1 */
} Arc;

static inline Arc arc_of(long vertex, int number, long vertices) {
  uint64_t bits = (uint64_t)(vertex * kDegree + number + 1) * 0x9e3779b97f4a7c15U;
  bits = (bits ^ bits >> 32) * 0xbf58476d1ce4e5b9U;
  bits ^= bits >> 29;
  return (Arc){(long)((bits >> 16) % (uint64_t)vertices), (double)(bits & 0xffff) / 0x10000};
}

#endif
