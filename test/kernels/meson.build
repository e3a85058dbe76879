# Kernels in Gen assembly, each built into NAME.isa with code for every platform. They are not CM, because the runtime's
# tests fix where their arguments lie, and also run in a cross build, whose compiler cannot be started.
assemble_kernel = [files('assemble'), '@INPUT@', '@OUTPUT@',
  executable('wrap', 'wrap.c', include_directories: test_inc, dependencies: [cisa_writer, gen]),
  iga64, cc.cmd_array()]

gen_macros = files('../../src/cli/kernels/gen.inc')
kernel_programs = []
foreach name : [
  'await',
  'blocks',
  'bound',
  '../../src/cli/kernels/chain',
  'copy_to',
  'count',
  'fill',
  'idle',
  'idle_pointer',
  'idle_sampler',
  '../../src/cli/kernels/rotate',
  'sample',
  'scale',
  'spin',
  '../../src/hal/staging',
]
  kernel_programs += custom_target(input: name + '.asm', output: '@BASENAME@.isa', depend_files: gen_macros,
    command: assemble_kernel)
endforeach

kernel_dir = meson.current_build_dir()
test_kernels = declare_dependency(sources: kernel_programs,
  compile_args: '-DTEST_KERNEL_DIR="@0@"'.format(kernel_dir))
