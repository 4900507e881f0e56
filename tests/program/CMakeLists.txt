tta_script_test(checker test_checker.py)
tta_script_test(program_conformance test_conformance.py)
tta_script_test(image test_image.py)
