tta_unit_test(cfg SOURCES test_cfg.c USES tta_cfg)
foreach(topic passes properties)
    tta_script_test(scheduler_${topic} test_${topic}.py)
endforeach()
