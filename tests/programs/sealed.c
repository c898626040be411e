/* Linked statically, so that no preload can enter it. */
int main(void)
{
    return 0;
}
