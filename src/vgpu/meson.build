libdrm_headers = libdrm.partial_dependency(compile_args: true, includes: true)

# Each folder adds its files, and the libraries that they need.
vgpu_src = []
vgpu_deps = [gen, threads, libm, xxhash, libdrm_headers]
subdir('units')
subdir('eu')
subdir('jit')
subdir('cs')
subdir('i915')

vgpu_lib = static_library('vgpu', vgpu_src, link_whole: interpreter, dependencies: vgpu_deps, pic: true)
vgpu = declare_dependency(link_with: vgpu_lib, dependencies: vgpu_deps)

vgpu_module = shared_module('cmrt-vgpu', link_whole: vgpu_lib, dependencies: vgpu_deps,
  install: true, install_dir: companion_dir)

subdir('node')

# It is loaded into programs that were built without a sanitizer, before any of their own code runs.
node_module = shared_module('cmrt-node', node_src, companion_src, include_directories: private_inc,
  c_args: ['-U_FILE_OFFSET_BITS', '-U_FORTIFY_SOURCE'], link_args: node_aliases,
  dependencies: [threads, libdrm_headers], override_options: 'b_sanitize=none',
  install: true, install_dir: companion_dir)

jit_compiler = executable('cmrt-compiler', compiler_src, dependencies: [vgpu, llvm, dependency('libelf')],
  install: true, install_dir: companion_dir)
