foreach(part decoder operations families flow pixels)
    tta_script_test(gcn_${part} test_${part}.py)
endforeach()
