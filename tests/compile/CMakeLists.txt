foreach(topic command inputs names abis assembly operations selection passes preconditions heat vectors)
    tta_script_test(ttacc_${topic} test_${topic}.py)
endforeach()
