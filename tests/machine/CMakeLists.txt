tta_script_test(osal test_osal.py)
tta_unit_test(evaluate SOURCES test_evaluate.c USES tta_machine m)
tta_script_test(adf test_adf.py)
