tta_layer(program USES tta_machine)
