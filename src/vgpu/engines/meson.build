vgpu_src += files(
  'checker/checker.c',
  'checker/footprint.c',
  'checker/happens_before.c',
  'checker/messages.c',
  'checker/probes.c',
  'checker/races.c',
  'checker/shadow_memory.c',
  'checker/sparse_array.c',
  'checker/unwritten.c',
  'checker/unwritten_uses.c',
)

if have_jit
  vgpu_src += files(
    'cpu/background.c',
    'cpu/code_image.c',
    'cpu/compiled_span.c',
    'cpu/heat.c',
    'cpu/host_@0@.c'.format(host_machine.cpu_family()),
    'cpu/interpreted.c',
    'cpu/reduction.c',
    'cpu/tiered_engine.c',
    'cpu/tiers.c',
    'cpu/yielding.c',
    'cuda/arguments.c',
    'cuda/device_copy.c',
    'cuda/driver.c',
    'cuda/engine.c',
    'cuda/grid.c',
    'cuda/residency.c',
    'cuda/stamps.c',
    'jit_abi/call_units.c',
    'jit_abi/protocol.c',
    'jit_client/dispatch_setup.c',
    'jit_client/kernel_cache.c',
    'jit_client/variant.c',
  )
else
  vgpu_src += files('without_jit.c')
endif

# Without the flag, a compiler expands floor() and the like into code that holds only when rounding to nearest.
interpreter = [static_library('interpreter', files(
    'baseline/engine.c',
    'baseline/kernels.c',
    'baseline/plan.c',
    'baseline/plan_arithmetic.c',
    'baseline/regions.c',
    'interp/arithmetic.c',
    'interp/branch.c',
    'interp/engine.c',
    'interp/float_ops.c',
    'interp/ieee.c',
    'interp/integer_ops.c',
    'interp/operand.c',
    'interp/send.c',
    'interp/thread.c',
  ),
  c_args: '-frounding-math', dependencies: gen, pic: true)]

instruction_sets = {'portable': []}
if host_machine.cpu_family() == 'x86_64'
  instruction_sets += {'avx2': ['-mavx2', '-mfma', '-mpopcnt']}
endif
foreach name, flags : instruction_sets
  interpreter += static_library('baseline_' + name, 'baseline/advance.c', dependencies: gen, pic: true,
    c_args: flags + ['-DBASELINE_ADVANCE=baseline_advance_' + name, '-frounding-math', '-fno-math-errno', '-Wno-psabi'])
endforeach
