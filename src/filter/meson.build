embed_script = find_program(meson.project_source_root() / 'scripts/embed-kernels')

# The binaries are committed, since most systems have no compiler for them. scripts/build-binaries makes them,
# and `origin` changes whenever one of them does.
binaries_dir = meson.project_source_root() / 'src/binaries'
builtin_program = custom_target(input: 'builtin.cl', output: 'builtin_program.c', depend_files: binaries_dir / 'origin',
  command: [embed_script, '@INPUT@', '@OUTPUT@', '--binaries', binaries_dir])

filter_lib = static_library('filter', builtin_program, files(
    'builtin.c',
    'client.c',
    'denoiser.c',
    'filter.c',
    'frame.c',
    'pass.c',
    'value.c',
  ),
  dependencies: [libcmrt_dep, util], pic: true)
filter = declare_dependency(link_with: filter_lib, dependencies: [libcmrt_dep, util])

install_data('builtin.cl', install_dir: get_option('datadir') / 'cmrt')
