/* A shared library that trusts the pointer that it is given. */
void fill(char *block);

void fill(char *block)
{
    block[0] = 1; // line: fill
}
