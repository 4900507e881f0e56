tta_layer(cfg USES tta_machine)
