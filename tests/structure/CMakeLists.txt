tta_unit_test(structure SOURCES test_structure.c USES tta_guest)
