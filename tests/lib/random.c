#include "random.h"

uint64_t scramble(uint64_t z)
{
    z = (z ^ (z >> 30)) * 0xbf58476d1ce4e5b9;
    z = (z ^ (z >> 27)) * 0x94d049bb133111eb;
    return z ^ (z >> 31);
}

random_t random_from(uint64_t seed, uint64_t stream)
{
    return (random_t){scramble(scramble(seed + 1) + stream)};
}

uint64_t random_bits(random_t *random)
{
    return scramble(random->state += 0x9e3779b97f4a7c15);
}

int random_below(random_t *random, int bound)
{
    return (int) (random_bits(random) % (uint64_t) bound);
}

bool one_in(random_t *random, int odds)
{
    return 0 == random_below(random, odds);
}

int random_size(random_t *random, int most)
{
    int bound = most;
    while (bound > 4 && !one_in(random, 3)) {
        bound /= 4;
    }
    return 1 + random_below(random, bound);
}

void random_fill(random_t *random, void *bytes, size_t size)
{
    uint64_t bits = 0;
    for (size_t i = 0; i < size; i++) {
        bits = i % 8 ? bits >> 8 : random_bits(random);
        ((unsigned char *) bytes)[i] = (unsigned char) bits;
    }
}
