foreach(part decoder operations families flow)
    tta_script_test(gcn_${part} test_${part}.py)
endforeach()
