#include "harness/results/numbers.h"

#include <math.h>
#include <string.h>

#include "common/sizes.h"

/* A float holds every whole number up to this one, so rounding does not change a smaller count. */
#define LARGEST_EXACT_FLOAT 16777216.0

/* Bytes that read as a value outside this range are taken for integers or text. */
#define SMALLEST_LIKELY 1e-20
#define LARGEST_LIKELY 1e20

enum {
    PRECISE_DIGITS = 4,
    STAMP_BYTES = 8,
    MOST_VARYING_BYTES = 32,

    /* An archive such as a .pt or .npz file has checksums, which change with the values in it. */
    VALUES_PER_CHECKSUM = 16,
};

static bool is_within(struct tolerance tolerance, double expected, double actual)
{
    return fabs(expected - actual) <= tolerance.absolute + tolerance.relative * fabs(expected);
}

static bool is_a_count(double value)
{
    return fabs(value) <= LARGEST_EXACT_FLOAT && value == (double)(int32_t)value;
}

/*
 * The least difference in a value can change its last printed digit. This is what that digit is
 * worth, or 0 for a value with so few digits that such a change is a different result.
 */
static double last_digit(const struct token *token)
{
    double digits = 0;
    int count = 0;

    for (size_t i = 0; i < token->length && token->text[i] != 'e' && token->text[i] != 'E'; i++) {
        if (token->text[i] == '-' || token->text[i] == '.')
            continue;
        digits = 10 * digits + (token->text[i] - '0');
        count += digits > 0;
    }
    return count >= PRECISE_DIGITS ? fabs(token_value(token)) / digits : 0;
}

bool numbers_agree(struct tolerance tolerance, const struct token *expected,
                   const struct token *actual)
{
    if (!token_is_number(expected) || !token_is_number(actual) ||
        (expected->type == TOKEN_INTEGER && actual->type == TOKEN_INTEGER))
        return false;

    double usual = token_value(expected);
    double value = token_value(actual);
    if (is_a_count(usual) && is_a_count(value))
        return usual == value;
    return is_within(tolerance, usual, value) ||
           (tolerance.relative > 0 && expected->type == actual->type &&
            fabs(usual - value) < 1.5 * last_digit(expected));
}

static double value_at(const char *place, size_t width)
{
    double wide = 0;
    float narrow = 0;

    memcpy(width == sizeof wide ? (void *)&wide : (void *)&narrow, place, width);
    return width == sizeof wide ? wide : narrow;
}

static bool stored_values_agree(struct tolerance tolerance, double expected, double actual)
{
    double larger = fabs(expected) > fabs(actual) ? fabs(expected) : fabs(actual);

    return larger > SMALLEST_LIKELY && larger < LARGEST_LIKELY &&
           !(is_a_count(expected) && is_a_count(actual)) && is_within(tolerance, expected, actual);
}

static bool arrays_agree(struct tolerance tolerance, struct bytes expected, struct bytes actual,
                         size_t width)
{
    bool is_archive = expected.size >= 2 && !memcmp(expected.data, "PK", 2);
    size_t whole = expected.size / width * width;
    size_t near = 0;
    size_t far = memcmp(expected.data + whole, actual.data + whole, expected.size - whole) != 0;

    for (size_t i = 0; i < whole; i += width) {
        if (!memcmp(expected.data + i, actual.data + i, width))
            continue;
        if (stored_values_agree(tolerance, value_at(expected.data + i, width),
                                value_at(actual.data + i, width)))
            near++;
        else
            far++;
    }
    return !far || (is_archive && far * VALUES_PER_CHECKSUM <= near);
}

/* Two floats side by side read as one double, whose value hardly depends on the first of them. */
static bool holds_floats(struct bytes contents)
{
    size_t likely = 0;
    size_t count = 0;

    for (size_t i = 0; i + sizeof(double) <= contents.size; i += sizeof(double)) {
        double size = fabs(value_at(contents.data + i, sizeof(float)));

        count += size != 0;
        likely += size > SMALLEST_LIKELY && size < LARGEST_LIKELY;
    }
    return 10 * likely >= 8 * count;
}

bool binaries_agree(struct tolerance tolerance, struct bytes expected, struct bytes actual)
{
    if (expected.size != actual.size)
        return false;
    return arrays_agree(tolerance, expected, actual, sizeof(float)) ||
           (!holds_floats(expected) && arrays_agree(tolerance, expected, actual, sizeof(double)));
}

/* The bytes around one that varies may belong to the same time stamp. */
bool binaries_mask(char *masked, struct bytes expected, struct bytes repeat)
{
    size_t count = 0;

    for (size_t i = 0; i < expected.size && count <= MOST_VARYING_BYTES; i++) {
        if (expected.data[i] == repeat.data[i])
            continue;

        size_t start = sub_sat(i, STAMP_BYTES - 1);
        memcpy(masked + start, expected.data + start,
               min_u64(i + STAMP_BYTES, expected.size) - start);
        count++;
    }
    return count <= MOST_VARYING_BYTES;
}
