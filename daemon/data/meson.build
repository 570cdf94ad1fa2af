data_sources = files('binder.c', 'binder_review.c', 'binder_terms.c', 'candidate.c', 'encoder.c',
  'example.c', 'fields.c', 'outputs.c', 'reading.c', 'remarks.c', 'scaler.c', 'schema.c', 'slate.c', 'spelling.c',
  'terms.c', 'timestamp.c', 'task.c', 'unicode.c', 'words.c')
