tta_script_test(layers test_layers.py)
tta_script_test(links test_links.py)
