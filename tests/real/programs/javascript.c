/* Duktape compiles and runs JavaScript: closures, exceptions by longjmp, regular expressions, JSON and a collector. */
#include <duktape.c>
#include <stdio.h>

static const char *const scripts[] = {
    "function fib(n) { return n < 2 ? n : fib(n - 1) + fib(n - 2); } fib(12)",
    "var a = []; for (var i = 0; i < 40; i++) a.push(i * 7919 % 101); a.sort(function (x, y) { return x - y; }).join()",
    "JSON.stringify(JSON.parse('{\"a\": [1, 2.5e3, null, {\"b\": \"\\\\u0041\"}], \"c\": 0.1}'))",
    "'one two three'.replace(/(\\w)(\\w*)/g, function (all, first, rest) { return rest + first.toUpperCase(); })",
    "var seen = ''; try { try { null.x; } finally { seen += 'finally '; } } catch (e) { seen += e.name; } seen",
    "var count = (function () { var n = 0; return function () { return n += 3; }; })(); count(); count() << 29 >>> 3",
    "var o = {}; for (i = 0; i < 60; i++) o['k' + i] = {self: o}; o = null; Duktape.gc(); (1 / 3).toFixed(12)",
    "function (",
};

int main(void)
{
    duk_context *context = duk_create_heap_default();
    if (!context)
        return 1;
    for (size_t index = 0; index < sizeof scripts / sizeof *scripts; index++) {
        int status = duk_peval_string(context, scripts[index]);
        printf("%d %s\n", status, duk_safe_to_string(context, -1));
        duk_pop(context);
    }
    duk_destroy_heap(context);
}
