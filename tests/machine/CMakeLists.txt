tta_script_test(osal test_osal.py)
