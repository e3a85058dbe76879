builtin_program = custom_target(input: 'builtin.cl', output: 'builtin_program.c', depend_files: binaries_dir / 'origin',
  command: [embed_script, '@INPUT@', '@OUTPUT@', '--binaries', binaries_dir])

filter_lib = static_library('filter', builtin_program, files(
    'builtin.c',
    'denoiser.c',
    'filter.c',
    'frame.c',
    'pass.c',
  ),
  dependencies: client, pic: true)
filter = declare_dependency(link_with: filter_lib, dependencies: client)

install_data('builtin.cl', install_dir: get_option('datadir') / 'cmrt')
