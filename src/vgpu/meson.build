libdrm_headers = libdrm.partial_dependency(compile_args: true, includes: true)

# Each folder adds its files, and the libraries that they need.
vgpu_src = []
vgpu_deps = [gen, threads, libm, xxhash, libdrm_headers]
subdir('units')
subdir('eu')
# The command needs the two above in any build, for its disassembler, and parts of the next two.
subdir('report')
subdir('observer')
interpreter = []
if have_vgpu
  vgpu_src += files('fiber.c')
  subdir('engines')
  subdir('cs')
  subdir('i915')
endif

vgpu_lib = static_library('vgpu', vgpu_src, link_whole: interpreter, dependencies: vgpu_deps, pic: true)
vgpu = declare_dependency(link_with: vgpu_lib, dependencies: vgpu_deps)

subdir('node')
