tta_layer(rtl USES tta_program m)

# The Verilog that is the same for every machine travels inside the library.
tta_embed(tta_rtl rtl_fixed_files verilog)
