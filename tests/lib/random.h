/* Seeded random numbers (splitmix64) that are the same on every rank and every machine. */
#ifndef RANDOM_H
#define RANDOM_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef struct {
    uint64_t state;
} random_t;

uint64_t scramble(uint64_t z);

random_t random_from(uint64_t seed, uint64_t stream);

uint64_t random_bits(random_t *random);

int random_below(random_t *random, int bound);

bool one_in(random_t *random, int odds);

/* From 1 to `most`, with small and large orders of magnitude about equally likely. */
int random_size(random_t *random, int most);

void random_fill(random_t *random, void *bytes, size_t size);

#endif
