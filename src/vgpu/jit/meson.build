# Meson's own lookup wants a C++ compiler, which the C API does not need.
llvm_config = find_program(get_option('llvm_config'))
llvm_version = run_command(llvm_config, '--version', check: true).stdout().strip()
assert(llvm_version.version_compare('>= 16') and llvm_version.version_compare('< 20'),
  'LLVM 16 to 19 is needed; choose one with -Dllvm_config=PROGRAM')
llvm = declare_dependency(
  compile_args: ['-isystem', run_command(llvm_config, '--includedir', check: true).stdout().strip()],
  link_args: run_command(llvm_config, '--link-shared', '--ldflags', '--libs', check: true).stdout().split())
vgpu_deps += declare_dependency(compile_args: '-DJIT_LLVM_VERSION="@0@"'.format(llvm_version))

vgpu_src += files(
  'host/cpu_engine.c',
  'host/cpu_image.c',
  'host/library.c',
  'host/setup.c',
  'host/sums.c',
  'protocol.c',
  'support.c',
)

compiler_src = files(
  'analysis/demand.c',
  'analysis/graph.c',
  'compiler/backend.c',
  'compiler/cpu.c',
  'compiler/cuda.c',
  'compiler/link.c',
  'compiler/main.c',
  'gpu/loops.c',
  'gpu/media.c',
  'gpu/nvptx.c',
  'gpu/runs.c',
  'gpu/scattered.c',
  'gpu/split.c',
  'lower/arithmetic.c',
  'lower/branch.c',
  'lower/exits.c',
  'lower/indirect.c',
  'lower/integer_ops.c',
  'lower/lanes.c',
  'lower/operand.c',
  'lower/payload.c',
  'lower/real_ops.c',
  'lower/translation.c',
  'messages/apart.c',
  'messages/atomic.c',
  'messages/block.c',
  'messages/helpers.c',
  'messages/image.c',
  'messages/irregular.c',
  'messages/media.c',
  'messages/message.c',
  'messages/near.c',
  'messages/sampler.c',
  'messages/scattered.c',
  'messages/send.c',
  'messages/sum.c',
  'messages/texel.c',
  'messages/typed.c',
  'values/affine.c',
  'values/cells.c',
  'values/guess.c',
  'values/integer.c',
  'values/ir.c',
  'values/ir_difference.c',
  'values/ir_flow.c',
  'values/ir_lanes.c',
  'values/ir_memory.c',
  'values/loop.c',
  'values/merge.c',
  'values/park.c',
  'values/real.c',
  'values/rows.c',
  'values/runs.c',
  'values/value.c',
)

subdir('cuda')
