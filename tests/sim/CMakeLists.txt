tta_script_test(sim_conformance test_conformance.py)
tta_unit_test(sim_engines SOURCES test_engines.c random_machine.c random_program.c reference.c USES tta_sim)
add_dependencies(test_sim_engines ttasim-translator)
