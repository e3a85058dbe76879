subdir('util')
subdir('gen')
subdir('drm')
subdir('hal')
subdir('isa_loader')

build_config = configuration_data()
build_config.set10('HAVE_VGPU', have_vgpu, description: 'Whether the virtual GPU is built (the option vgpu).')
build_config.set10('HAVE_JIT', have_jit, description: 'Whether the engines jit and cuda are built (the option jit).')

subdir('vgpu')
subdir('compiler/cm')
subdir('compiler/spirv')
if have_jit
  subdir('compiler')
  build_config.set_quoted('JIT_LLVM_VERSION', llvm_version)
endif
configure_file(output: 'build_config.h', configuration: build_config)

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

# Packed, the relocations of the library's tables take under 1 KB in place of 34. glibc reads them from 2.36.
packed_relocations = []
if cc.get_define('__GLIBC_MINOR__', prefix: '#include <features.h>').version_compare('>= 36')
  packed_relocations = cc.get_supported_link_arguments('-Wl,-z,pack-relative-relocs')
endif

# A device's threads run the library's code, so it stays mapped after dlclose().
libcmrt = shared_library('cmrt', link_whole: runtime_lib, dependencies: runtime_deps,
  version: meson.project_version(), install: true, link_depends: 'libcmrt.map',
  link_args: ['-Wl,--version-script=' + meson.current_source_dir() / 'libcmrt.map', '-Wl,-z,nodelete',
    '-Wl,--gc-sections', packed_relocations])
libcmrt_dep = declare_dependency(link_with: libcmrt, include_directories: public_inc)
meson.override_dependency('libcmrt', libcmrt_dep)

# The companions: what libcmrt loads or starts. They are built in this folder, so that it finds them beside itself.
vgpu_module = []
node_module = []
jit_compiler = []
if have_vgpu
  vgpu_module = shared_module('cmrt-vgpu', link_whole: vgpu_lib, dependencies: vgpu_deps,
    install: true, install_dir: companion_dir)

  # It is loaded into programs that were built without a sanitizer, before any of their own code runs.
  node_module = shared_module('cmrt-node', node_src, 'gen/l3.c', 'gen/platform.c', companion_src,
    include_directories: private_inc,
    c_args: ['-U_FILE_OFFSET_BITS', '-U_FORTIFY_SOURCE'], link_args: node_aliases,
    dependencies: [threads, libdrm_headers, libva_headers], override_options: 'b_sanitize=none',
    install: true, install_dir: companion_dir)

  cc.has_header('CL/cl_layer.h', args: '-DCL_TARGET_OPENCL_VERSION=300', required: true)
  names_module = shared_module('cmrt-names', spirv_src, files('names/announce.c', 'names/checking.c', 'names/kernels_debug.c',
      'names/opencl_layer.c', 'names/patch_tokens.c'),
    dependencies: [isa_loader, dependency('libelf'), libdrm_headers], link_args: '-Wl,--gc-sections',
    install: true, install_dir: companion_dir)
  node_module = [node_module, names_module]
endif

if have_jit
  jit_compiler = executable('cmrt-compiler', compiler_src, dependencies: [vgpu, llvm, dependency('libelf')],
    install: true, install_dir: companion_dir)
endif

# Intel's compiler loads its parts with RTLD_DEEPBIND, which the sanitizers refuse.
igc_helper = executable('cmrt-igc', igc_helper_src, spirv_src, process_src,
  include_directories: private_inc, override_options: ['b_sanitize=none'], export_dynamic: true,
  install: true, install_dir: companion_dir)

# Only its lowering uses LLVM, which it loads at run time. It finds <cm/cm.h> through a link beside itself.
cm_compiler = executable('cmrt-cm', cm_compiler_src, helper_libraries_src, link_with: cm_lower_lib,
  dependencies: isa_loader, install: true, install_dir: companion_dir)
run_command('ln', '-srfn', meson.project_source_root() / 'include', meson.current_build_dir() / 'include', check: true)
up_to_prefix = []
foreach folder : companion_dir.split('/')
  up_to_prefix += '..'
endforeach
install_symlink('include', install_dir: companion_dir,
  pointing_to: '/'.join(up_to_prefix) / get_option('includedir') / 'cmrt')

install_scripts = []
foreach script : ['install-intel', 'fetch-debian']
  install_scripts += import('fs').copyfile('../scripts' / script,
    install: true, install_dir: companion_dir, install_mode: 'rwxr-xr-x')
endforeach

install_subdir('../include', install_dir: get_option('includedir') / 'cmrt', strip_directory: true)
import('pkgconfig').generate(name: 'libcmrt', description: 'C-for-Metal media runtime', subdirs: 'cmrt',
  libraries: ['-L${libdir}', '-lcmrt'],
  # The C++ headers bring in theirs, as Intel's do.
  requires_private: ['libdrm', 'libva'])

subdir('igfxcmrt')
subdir('client')
subdir('filter')
subdir('cli')
subdir('plugins')
