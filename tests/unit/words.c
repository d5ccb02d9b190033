/* Lists, booleans, sizes and times, as people type them and as they mistype them. */
#include "common/words.h"

#include "support.h"

enum { REFUSED = 12345 }; /* what the value is before, and must still be after a refusal */

typedef struct {
    const char *text;
    size_t value;
} example_t;

static void check_quantities(bool (*read)(const char *, size_t *), const example_t *examples)
{
    for (; NULL != examples->text; examples++) {
        size_t value = REFUSED;
        check_flavor = examples->text;
        CHECK(read(examples->text, &value), REFUSED != examples->value);
        CHECK(value, examples->value);
    }
}

static void check_sizes(void)
{
    static const example_t valid[] = {{"0", 0},        {"4096", 4096},      {" +17\t", 17},
                                      {"010", 10},     {"0X1f", 31},        {"0x1b", 27},
                                      {"3 bytes", 3},  {"64KB", 64 << 10},  {"2 MiB \n", 2 << 20},
                                      {"1g", 1 << 30}, {"0x10k", 16 << 10}, {NULL, 0}};
    static const char *const invalid[] = {"",
                                          " ",
                                          "k",
                                          "-1",
                                          "+-1",
                                          "+ 1",
                                          "1.5k",
                                          "1 2",
                                          "1 k b",
                                          "1,",
                                          "1kbs",
                                          "1s",
                                          "0x",
                                          "18446744073709551616",
                                          "17179869184g"};
    check_quantities(osc_rdma_read_size, valid);
    check_quantities(osc_rdma_read_size, (example_t[]){{"18446744073709551615", SIZE_MAX}, {0}});
    for (size_t i = 0; i < OSC_RDMA_LENGTH(invalid); i++) {
        check_quantities(osc_rdma_read_size, (example_t[]){{invalid[i], REFUSED}, {0}});
    }
}

static void check_times(void)
{
    static const example_t examples[]
        = {{"10", 10},   {"10s", 10},       {"1 Second", 1}, {"5m", 300},        {"2 MINS", 120},
           {"2h", 7200}, {"10ms", REFUSED}, {"1k", REFUSED}, {"1m30s", REFUSED}, {NULL, 0}};
    check_quantities(osc_rdma_read_seconds, examples);
}

static void check_boolean(const char *text, bool known, bool meaning)
{
    check_flavor = text;
    for (int before = false; before <= true; before++) {
        bool value = before;
        CHECK(osc_rdma_read_bool(text, &value), known);
        CHECK(value, known ? meaning : before);
    }
}

static void check_booleans(void)
{
    static const char *const trues[] = {"true", " Yes ", "ON", "t", "Y", "enabled", "1", "2"};
    static const char *const falses[] = {"FALSE", "no", "off\n", "F", "n", "Disabled", "0", "0x0"};
    static const char *const neither[] = {"", "tru", "truest", "yes no", "on,maybe", "1k", "-1"};
    for (size_t i = 0; i < OSC_RDMA_LENGTH(trues); i++) {
        check_boolean(trues[i], true, true);
    }
    for (size_t i = 0; i < OSC_RDMA_LENGTH(falses); i++) {
        check_boolean(falses[i], true, false);
    }
    for (size_t i = 0; i < OSC_RDMA_LENGTH(neither); i++) {
        check_boolean(neither[i], false, false);
    }
}

static void check_list(const char *text, bool all_known, unsigned expected)
{
    static const char *const names[] = {"rar", "raw", "none", "no"};
    unsigned bits = UINT_MAX;
    check_flavor = text;
    CHECK(osc_rdma_read_words(text, names, OSC_RDMA_LENGTH(names), &bits), all_known);
    CHECK(bits, expected);
}

static void check_lists(void)
{
    check_list("", true, 0);
    check_list(" ,;\t", true, 0);
    check_list("raw", true, 2);
    check_list(" RAR , none;;Raw,rar\n", true, 7);
    check_list("no", true, 8);
    check_list("non", false, 0);
    check_list("rarraw", false, 0);
    check_list("war,raw", false, 2);
}

static void check_stepping(void)
{
    const char *const text = ", ofi;uct ";
    const char *rest = text;
    size_t length;
    CHECK(osc_rdma_next_word(&rest, &length) - text, 2);
    CHECK(length, 3);
    CHECK(osc_rdma_next_word(&rest, &length) - text, 6);
    CHECK(length, 3);
    CHECK(NULL == osc_rdma_next_word(&rest, &length), true);
    CHECK(rest - text, strlen(text));
}

int main(void)
{
    check_sizes();
    check_times();
    check_booleans();
    check_lists();
    check_stepping();
    return 0;
}
