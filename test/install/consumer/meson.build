# A project that uses libcmrt as a subproject. scripts/check-install builds it.
project('consumer', 'c')
executable('first', 'first.c', dependencies: dependency('libcmrt', default_options: 'tests=false'))
