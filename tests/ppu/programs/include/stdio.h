/* All the library that start.c has. */
int putchar(int character);
