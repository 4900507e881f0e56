tta_script_test(known_faults test_known_faults.py)

# Seeded slices of what `./dev programs`, `./dev torture` and `./dev csmith` run whole.
tta_script_test(campaign_programs programs.py --only ours --diagonal 0 -O3 -O0 -Os --jobs 1)
tta_script_test(campaign_openasip programs.py bench/* --only openasip --diagonal 0 --jobs 1)
tta_script_test(campaign_torture torture.py --sample 24 --jobs 1)
tta_script_test(campaign_csmith csmith.py --step 81 --jobs 1)
