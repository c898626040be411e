/* Any bytes come out as text. */
#include "harness/util/escape.h"
#include "tests/unit/unit.h"

static const struct {
    const char *text, *markup, *quoted;
} cases[] = {
    {"plain-1.0", "plain-1.0", "plain-1.0"},
    {"", "", "''"},
    {"<a b=\"&\">'", "&lt;a b=&quot;&amp;&quot;&gt;&#39;",
     "'<a b=\"&\">'\\'"
     "''"},
    {"\303\274\t\n", "\303\274\t\n", "'\303\274\t\n'"},
    {"a\033b", "a?b", "'a'\"$(printf '\\033')\"'b'"},
    {"\r", "?", "''\"$(printf '\\015')\"''"},
    {"\377", "?", "''\"$(printf '\\377')\"''"},
    {"\302\233", "??", NULL},      /* a terminal's one-character escape */
    {"\357\277\276", "???", NULL}, /* U+FFFE */
    {"\355\240\200", "???", NULL}, /* a surrogate */
    {"\300\274", "??", NULL},      /* '<' in two bytes */
    {"x\342\202", "x??", NULL},    /* cut off */
};

START_TEST(is_escaped)
{
    ck_assert_str_eq(markup(cases[_i].text), cases[_i].markup);
    ck_assert_str_eq(printable(shell_quote(cases[_i].text)), shell_quote(cases[_i].text));
    if (cases[_i].quoted)
        ck_assert_str_eq(shell_quote(cases[_i].text), cases[_i].quoted);
}
END_TEST

void add_tests(TCase *tests)
{
    ADD_TABLE_TEST(tests, is_escaped, cases);
}
