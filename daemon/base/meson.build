base_sources = files('budget.c', 'buffer.c', 'codec.c', 'dictionary.c', 'error.c', 'hash.c',
  'heap.c', 'json.c', 'log.c', 'maths.c', 'number.c', 'text.c')
