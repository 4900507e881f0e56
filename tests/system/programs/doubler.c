volatile int given, factor = 2;

int main(void)
{
    while (!given) {}
    return given * factor;
}
