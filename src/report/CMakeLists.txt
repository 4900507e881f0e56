tta_layer(report USES tta_explore)
