// Freestanding C++: virtual functions, templates, static objects, and new and delete.
#include "check.h"

struct Announcer {
    const char *name;
    explicit Announcer(const char *name) : name(name) { printf("+%s\n", name); }
    ~Announcer() { printf("-%s\n", name); }
};
static Announcer global("global");

struct Shape {
    virtual ~Shape() {}
    virtual int area() const = 0;
};
struct Named {
    Announcer announcer{"named"};
    virtual int letters() const { return 0; }
};
struct Square : Named, Shape {
    int side;
    explicit Square(int side) : side(side) {}
    int area() const override { return side * side; }
    int letters() const override { return 6; }
    int half() const { return side / 2; }
};

template <typename Function> static int sum(int count, Function function)
{
    static Announcer once("local");
    int total = 0;
    for (int i = 0; i < count; i++)
        total += function(i);
    return total;
}

int main()
{
    Square *square = new Square(unknown(7));
    Shape *volatile shape = square;
    int (Square::*volatile members[])() const = {&Square::half, &Square::area, &Square::letters};
    for (int round = 0; round < 2; round++)
        mix(sum(3, [&](int i) { return shape->area() + (square->*members[i])(); }));
    delete shape;
    Named *volatile several = new Named[unknown(2)];
    delete[] several;
    report("classes");
}
