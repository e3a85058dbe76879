project('libcmrt', 'c',
  version: '2.0.0',
  license: 'MIT',
  meson_version: '>= 1.0.0',
  default_options: ['c_std=gnu11', 'warning_level=2', 'buildtype=debugoptimized'])

cc = meson.get_compiler('c')

add_project_arguments(
  '-D_GNU_SOURCE',
  '-fvisibility=hidden',
  # The engines must round alike, so a multiply and an add fuse only where the source says so.
  '-ffp-contract=off',
  cc.get_supported_arguments('-Wshadow', '-Wvla', '-Wmissing-prototypes', '-Wstrict-prototypes',
    '-Wno-missing-field-initializers', '-Wno-unused-parameter'),
  language: 'c')

threads = dependency('threads')
libm = cc.find_library('m')
libdrm = dependency('libdrm')
xxhash = dependency('libxxhash')

have_vgpu = get_option('vgpu')
have_jit = have_vgpu and get_option('jit')

public_inc = include_directories('include')
private_inc = include_directories('src')

# Where the virtual GPU, its compiler and the other parts that libcmrt finds beside itself are installed.
companion_dir = get_option('libdir') / 'cmrt'

subdir('src')
if get_option('tests')
  subdir('bench')
  subdir('test')
  subdir('examples')
endif
