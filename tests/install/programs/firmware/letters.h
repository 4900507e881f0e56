#define FIRST_LETTER 'a'
int letter(int number);
