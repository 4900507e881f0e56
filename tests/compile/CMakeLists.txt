foreach(topic command inputs assembly operations selection)
    tta_script_test(ttacc_${topic} test_${topic}.py)
endforeach()
