tta_script_test(install test_install.py)
tta_script_test(openasip_habits test_habits.py)
