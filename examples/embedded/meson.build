# meson setup build && meson compile -C build && build/square
project('square', 'c')

libcmrt = dependency('libcmrt')
cmrt = find_program('cmrt')

kernel = custom_target('square_isa', input: 'square.cm', output: 'square_isa.c', depfile: 'square_isa.d',
  command: [cmrt, 'build', '@INPUT@', '-o', '@OUTPUT@', '--symbol', 'square_isa', '--depfile', '@DEPFILE@'])

executable('square', 'main.c', kernel, dependencies: libcmrt)
