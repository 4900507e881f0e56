tta_unit_test(rtl_circuits SOURCES test_circuits.c USES tta_rtl)
foreach(topic cores designs engine synthesis vectors)
    tta_script_test(rtl_${topic} test_${topic}.py)
endforeach()
