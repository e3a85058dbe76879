embed_kernels = generator(find_program(meson.project_source_root() / 'scripts/embed-kernels'),
  output: '@BASENAME@_program.c', arguments: ['@INPUT@', '@OUTPUT@'])

filter_lib = static_library('filter', embed_kernels.process('builtin.cl'), files(
    'builtin.c',
    'client.c',
    'denoiser.c',
    'filter.c',
    'frame.c',
    'pass.c',
    'value.c',
  ),
  c_args: libmfx_define, dependencies: [libcmrt_dep, util], pic: true)
filter = declare_dependency(link_with: filter_lib, dependencies: [libcmrt_dep, util])

install_data('builtin.cl', install_dir: get_option('datadir') / 'cmrt')
