foreach(topic command inputs assembly operations selection passes)
    tta_script_test(ttacc_${topic} test_${topic}.py)
endforeach()
