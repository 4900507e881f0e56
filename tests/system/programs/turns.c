/* Two cores take turns to raise one number. */
volatile int own_turn;
volatile int number = 100;

int main(void)
{
    for (int i = 0; i < 20; i++) {
        while (number % 2 != own_turn) {}
        number++;
    }
    return 5;
}
