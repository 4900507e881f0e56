tta_layer(support USES Threads::Threads m)
