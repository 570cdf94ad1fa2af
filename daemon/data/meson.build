data_sources = files('binder.c', 'encoder.c', 'example.c', 'fields.c', 'outputs.c', 'scaler.c',
  'schema.c', 'timestamp.c')
