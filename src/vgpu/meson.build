# Each folder adds its files, and the libraries that they need.
vgpu_src = []
vgpu_deps = [gen, threads, libm, xxhash, libdrm.partial_dependency(compile_args: true, includes: true)]
subdir('units')
subdir('eu')
subdir('jit')
subdir('cs')
subdir('i915')

vgpu_lib = static_library('vgpu', vgpu_src, dependencies: vgpu_deps, pic: true)
vgpu = declare_dependency(link_with: vgpu_lib, dependencies: vgpu_deps)

vgpu_module = shared_module('cmrt-vgpu', link_whole: vgpu_lib, dependencies: vgpu_deps,
  install: true, install_dir: companion_dir)
