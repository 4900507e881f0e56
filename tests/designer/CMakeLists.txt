foreach(topic cluster cost edit explore generate report suite tutorial)
    tta_script_test(designer_${topic} test_${topic}.py)
endforeach()
