/* The order that the harness works out from a log of operations is the one that CUDA promises. */
#include "harness/verdict/ordering.h"

#include "inject/rules/followers.h"
#include "tests/unit/chance.h"
#include "tests/unit/unit.h"

enum {
    FOLLOWED_STREAMS = 256,
    STATUS_NOT_READY = 600,
    RANDOM_LOGS = 200,
    RANDOM_LENGTH = 20,
};

static const enum call_id calls_by_letter[] = {
    ['k'] = CALL_cuLaunchKernel,      ['h'] = CALL_cuLaunchKernel, ['H'] = CALL_cuLaunchKernel,
    ['c'] = CALL_cuMemcpyDtoH_v2,     ['r'] = CALL_cuEventRecord,  ['w'] = CALL_cuStreamWaitEvent,
    ['s'] = CALL_cuStreamSynchronize, ['q'] = CALL_cuStreamQuery,  ['e'] = CALL_cuEventSynchronize,
    ['d'] = CALL_cuCtxSynchronize,
};

static const uint16_t flags_by_letter['z'] = {
    ['h'] = OPERATION_IS_HOLD,
    ['H'] = OPERATION_IS_HOLD | OPERATION_BLOCKS_HOST,
    ['c'] = OPERATION_BLOCKS_HOST,
};

/*
 * A word is a call, a stream and perhaps an event, x or y. The calls are a kernel, a hold, a Hold
 * of the host, a copy that blocks, a record, a wait of the stream, a query that finds work, and the
 * host's waits for a stream, an event and the device. The stream 0 is the legacy one, other digits
 * are blocking and capitals are not. With ' a second thread calls, and with + a second context is
 * current.
 */
static struct operation read_word(const char *word)
{
    struct operation_record log = {
        .call = (uint16_t)calls_by_letter[(int)*word],
        .flags = flags_by_letter[(int)*word],
        .thread = strchr(word, '\'') ? 2 : 1,
        .status = *word == 'q' ? STATUS_NOT_READY : 0,
        .context = strchr(word, '+') ? 2 : 1,
        .stream = (uint64_t)word[1],
        .event = strchr(word, 'y') ? 2 : 1,
        .ended_at = 1,
    };

    if (word[1] == '0') {
        log.stream = log.context;
        log.flags |= OPERATION_ON_LEGACY;
    } else if (word[1] <= '9') {
        log.flags |= OPERATION_ON_BLOCKING;
    }
    return (struct operation){log, NULL};
}

/*
 * Each text has a character for each word: whether it is concurrent, the index of its awaiter, and
 * whether it follows the first word.
 */
static const struct {
    const char *log, *concurrent, *awaiters, *followers;
} logs[] = {
    {"kA kA sA", "...", "22.", "fff"},
    {"kA kB", "cc", "..", "f."},
    /* Events. */
    {"kA rAx wBx kB", "....", "....", "ffff"},
    {"rAx kA wBx kB", ".c.c", "....", "ffff"},
    {"kA wBx rAx kB", "c..c", "....", "f.f."},
    {"kA rAx wBy kB", "c..c", "....", "ff.."},
    {"kA rAx rCx wBx kB", "c...c", ".....", "ff..."},
    {"kA rAx wBx rBy wCy kC", "......", "......", "ffffff"},
    {"kA rAx kA e0x kB", "..c.c", "3....", "fffff"},
    /* The first kernel is ordered with the second and the third, but not with the last. */
    {"kA rAx wBx kB kA kC", "c..ccc", "......", "fffff."},
    /* The legacy stream. */
    {"k1 k2", "cc", "..", "f."},
    {"k1 k0 k2", "...", "...", "fff"},
    {"kA k0", "cc", "..", "f."},
    {"k0 kA", "cc", "..", "f."},
    {"k1 kA s0", "cc.", "2..", "f.f"},
    {"k1 c0 kA", "...", "11.", "fff"},
    /* The host's waits count for the thread that has made them. */
    {"kA sA kB", "...", "1..", "fff"},
    {"kA sA kB'", "c.c", "1..", "ff."},
    {"kA sA' kB'", "...", "1..", "fff"},
    {"kA qA kB", "c.c", "...", "ff."},
    {"kA kB d0 kC", "cc..", "22..", "f.ff"},
    /* Two contexts. */
    {"k0 k0+", "cc", "..", "f."},
    {"k1 k0+", "cc", "..", "f."},
    {"kA d0+ kB+", "c.c", "...", "f.."},
    {"kA rAx wBx+ kB+ d0+", ".....", "4..4.", "fffff"},
    /* A call may name the stream of a context that is not current. */
    {"kA qA+ d0+", "...", "...", "ff."},
    {"kA qA+ d0", "...", "2..", "fff"},
    {"k0+ k1 s1+", "cc.", ".2.", "f.."},
    /* A hold is no work, and one of the host is on no stream. */
    {"hA kB kA sA", ".cc.", "..3.", "f.ff"},
    {"kA HA kB", "c.c", "...", "f.."},
};

START_TEST(orders_as_cuda_does)
{
    text_list words = split(logs[_i].log, ' ');
    operation_list operations = {0};
    char concurrent[10] = "";
    char awaiters[10] = "";
    char followers[10] = "";

    FOR_EACH (word, words)
        PUSH(operations, read_word(*word));

    const struct standing *standings = ordering_of(&operations, operations.items);
    for (size_t i = 0; i < operations.count; i++) {
        const struct operation *awaiter = standings[i].awaiter;

        concurrent[i] = standings[i].is_concurrent ? 'c' : '.';
        awaiters[i] = (char)(awaiter ? '0' + (awaiter - operations.items) : '.');
        followers[i] = standings[i].follows_mark ? 'f' : '.';
    }
    ck_assert_str_eq(concurrent, logs[_i].concurrent);
    ck_assert_str_eq(awaiters, logs[_i].awaiters);
    ck_assert_str_eq(followers, logs[_i].followers);
}
END_TEST

START_TEST(gives_up_on_too_many_streams)
{
    struct operation kernel = read_word("kA");
    operation_list operations = {0};

    for (int i = 0; i < FOLLOWED_STREAMS; i++) {
        kernel.log.stream++;
        PUSH(operations, kernel);
    }
    ck_assert(ordering_of(&operations, NULL)[FOLLOWED_STREAMS - 1].is_concurrent);
    kernel.log.stream++;
    PUSH(operations, kernel);
    ck_assert_ptr_null(ordering_of(&operations, NULL));
}
END_TEST

static const char *const holds[] = {"hA", "h0", "h1"};

/* The injector must know during a run what the harness works out after it. */
START_TEST(injector_knows_the_followers_of_a_hold)
{
    text_list words = split("k0 k1 k2 kA kB k0+ k3+ r0x r1y rAx rBx rBy w0y w2x wAy wBx w3x+", ' ');

    chance = (uint64_t)_i;
    for (int round = 0; round < RANDOM_LOGS; round++) {
        operation_list operations = {0};
        struct followers followers = {0};

        PUSH(operations, read_word(holds[_i]));
        while (operations.count < RANDOM_LENGTH)
            PUSH(operations, read_word(words.items[below((int)words.count)]));

        const struct standing *standings = ordering_of(&operations, operations.items);
        followers_add(&followers, &operations.items->log);
        for (size_t i = 1; i < operations.count; i++)
            ck_assert_int_eq(followers_note(&followers, &operations.items[i].log),
                             standings[i].follows_mark);
    }
}
END_TEST

void add_tests(TCase *tests)
{
    ADD_TABLE_TEST(tests, orders_as_cuda_does, logs);
    tcase_add_test(tests, gives_up_on_too_many_streams);
    ADD_TABLE_TEST(tests, injector_knows_the_followers_of_a_hold, holds);
}
