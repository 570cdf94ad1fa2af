engine_sources = files('episodes.c', 'model.c')
