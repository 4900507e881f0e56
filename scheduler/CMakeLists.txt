tta_layer(scheduler USES tta_cfg tta_program m)
