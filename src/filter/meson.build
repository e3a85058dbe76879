builtin_program = custom_target(input: 'kernels/builtin.cm', output: 'builtin_program.c',
  depend_files: binaries_dir / 'builtin.isa', command: [embed_script, '@INPUT@', '@OUTPUT@', '--binaries', binaries_dir])

libcmrt_video = shared_library('cmrt-video', builtin_program, files(
    'builtin.c',
    'chain.c',
    'convert.c',
    'form.c',
    'frame.c',
    'image.c',
    'matrix.c',
    'pass.c',
    'program.c',
    'recipe.c',
    'roles.c',
    'scale.c',
    'stage.c',
    'transfer.c',
    'video.c',
    'work.c',
  ),
  dependencies: [client, libm, threads], link_args: '-Wl,--gc-sections',
  version: meson.project_version(), install: true, install_rpath: '$ORIGIN')
libcmrt_video_dep = declare_dependency(link_with: libcmrt_video, dependencies: libcmrt_dep)
meson.override_dependency('libcmrt-video', libcmrt_video_dep)

import('pkgconfig').generate(name: 'libcmrt-video', description: 'Video filters of C-for-Metal and OpenCL kernels',
  libraries: ['-L${libdir}', '-lcmrt-video'], requires: 'libcmrt')

install_subdir('kernels', install_dir: get_option('datadir') / 'cmrt/builtin', strip_directory: true)
