foreach(topic causes cluster cost edit explore generate jpeg programs report streams suite tutorial verify)
    tta_script_test(designer_${topic} test_${topic}.py)
endforeach()
