subdir('util')
subdir('gen')
subdir('drm')
subdir('hal')
subdir('isa_loader')
subdir('vgpu')

# Each folder of the runtime adds its files.
runtime_src = []
subdir('object')
subdir('device')
subdir('surface')
subdir('task')
subdir('queue')

# libva is loaded only when it is used.
libva_headers = dependency('libva').partial_dependency(compile_args: true, includes: true)
runtime_deps = [hal, isa_loader, threads, libdrm, libva_headers]
runtime_lib = static_library('runtime', runtime_src, include_directories: public_inc,
  c_args: '-DCMRT_VERSION="@0@"'.format(meson.project_version()), dependencies: runtime_deps, pic: true)
runtime = declare_dependency(link_with: runtime_lib, include_directories: public_inc, dependencies: runtime_deps)

# A device's threads run the library's code, so it stays mapped after dlclose().
libcmrt = shared_library('cmrt', link_whole: runtime_lib, dependencies: runtime_deps,
  version: meson.project_version(), install: true, link_depends: 'libcmrt.map',
  link_args: ['-Wl,--version-script=' + meson.current_source_dir() / 'libcmrt.map', '-Wl,-z,nodelete'])
libcmrt_dep = declare_dependency(link_with: libcmrt, include_directories: public_inc)
meson.override_dependency('libcmrt', libcmrt_dep)

install_subdir('../include', install_dir: get_option('includedir') / 'cmrt', strip_directory: true)
import('pkgconfig').generate(name: 'libcmrt', description: 'C-for-Metal media runtime', subdirs: 'cmrt',
  libraries: ['-L${libdir}', '-lcmrt'],
  # The C++ headers bring in theirs, as Intel's do.
  requires_private: ['libdrm', 'libva'])

subdir('filter')
subdir('cli')
subdir('plugins')
