executable('stream', 'stream.c', dependencies: coppice_dep)
