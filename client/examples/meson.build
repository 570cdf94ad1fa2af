executable('stream', 'stream.c', dependencies: coppice_dep)
executable('agent', 'agent.c', dependencies: [coppice_dep, maths_dep])
