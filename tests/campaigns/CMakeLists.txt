tta_script_test(known_faults test_known_faults.py)

# Seeded slices of the campaigns that `./dev` runs whole.
tta_script_test(campaign_programs programs.py --only ours --diagonal 0 -O3 -O0 -Os --jobs 1)
tta_script_test(campaign_openasip programs.py bench/* --only openasip --diagonal 0 --jobs 1)
tta_script_test(campaign_torture torture.py --sample 24 --jobs 1)
tta_script_test(campaign_csmith csmith.py --step 81 --jobs 1)
tta_script_test(campaign_generated generated.py --count 100 --machines 25 --jobs 1)
# On machines with unlatched results: a region that follows a dead end, and a stale port at an overlapped exit.
tta_script_test(campaign_dead_end generated.py --seed 910709 --count 1 --machine-seed 910700 --jobs 1)
tta_script_test(campaign_stale_port generated.py --seed 910759 --count 1 --machine-seed 910750 --jobs 1)
# A 32-bit port of a 64-bit machine that is given -1 for 0xffffffff.
tta_script_test(campaign_narrow_port generated.py --seed 924512 --count 1 --machine-seed 924510 --jobs 1)
tta_script_test(campaign_vectors generated.py --vectors --count 16 --machines 8 --jobs 1)
tta_script_test(campaign_real_javascript real.py javascript -a machine-defs/dsp6.adf)
tta_script_test(campaign_real_libraries real.py png jpeg hashes glyphs containers -a machine-defs/dsp6.adf
                -a machine-defs/big_endian.adf --jobs 1)

# For `./dev coverage`: ttacc with gcov's counters in its passes. These objects take the place of the libraries' own.
file(GLOB_RECURSE passes CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/src/compile/ir/*.c
     ${PROJECT_SOURCE_DIR}/src/compile/select/*.c ${PROJECT_SOURCE_DIR}/scheduler/*.c)
get_target_property(command_sources ttacc SOURCES)
list(TRANSFORM command_sources PREPEND ${PROJECT_SOURCE_DIR}/src/tools/ttacc/)
add_executable(ttacc_coverage EXCLUDE_FROM_ALL ${command_sources} ${passes})
set_target_properties(ttacc_coverage PROPERTIES EXPORT_COMPILE_COMMANDS OFF)
target_compile_definitions(ttacc_coverage PRIVATE $<TARGET_PROPERTY:ttacc,COMPILE_DEFINITIONS>)
target_compile_options(ttacc_coverage PRIVATE -O0 --coverage)
target_link_options(ttacc_coverage PRIVATE --coverage)
target_link_libraries(ttacc_coverage PRIVATE $<TARGET_PROPERTY:ttacc,LINK_LIBRARIES>)
