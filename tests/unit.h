/* The main of every CUnit program: `return UNIT_RUN(UNIT(first), UNIT(second));`. */
#ifndef TESTS_UNIT_H
#define TESTS_UNIT_H
#include <CUnit/Basic.h>

#define UNIT(function) {#function, function}
#define UNIT_RUN(...) unit_run(__FILE__, (const CU_TestInfo[]){__VA_ARGS__, CU_TEST_INFO_NULL})

static inline int unit_run(const char *name, const CU_TestInfo *tests)
{
    if (CU_initialize_registry() != CUE_SUCCESS)
        return 1;
    CU_pSuite suite = CU_add_suite(name, NULL, NULL);
    for (; tests->pName; tests++)
        CU_add_test(suite, tests->pName, tests->pTestFunc);
    CU_basic_run_tests();
    unsigned failures = CU_get_number_of_failures();
    CU_cleanup_registry();
    return failures != 0;
}
#endif
