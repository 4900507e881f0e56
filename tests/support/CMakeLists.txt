tta_unit_test(support SOURCES test_support.c USES tta_support)
